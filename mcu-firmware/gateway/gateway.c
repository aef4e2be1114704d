#include "gateway.h"

#include <string.h>

#include "journal.h"

#define ROLE_GROUND 2
#define RADIO_CHUNK 128u
#define LIGHT_STEP (SECOND / 10)
#define REFUSAL_SHOWN (10 * SECOND)
#define LONG_AGO (-MAVSEC_NEVER)

/* A bit for each tenth of a second. */
enum { NO_KEYS = 0x5555, SEARCHING = 0x00FF, LINKED = 0xFFFF, WRONG_PEER = 0x0005, BROKEN = 0x0015 };

static const journal TALLIES = {TALLY_AT, 32, 1, sizeof(tally)};

/* What the link calls */

static void write_radio(void *context, const uint8_t *bytes, size_t size, uint32_t address) {
    gateway *g = context;
    (void)address;
    if (hardware_unsent(RADIO) + size > RADIO_BUFFER) return;
    hardware_write(RADIO, bytes, size);
    g->this_second.out[RADIO] += (uint32_t)size;
}

static void deliver(void *context, const uint8_t *frame, size_t size) { port_deliver(context, frame, size); }
static void hear_message(void *context, const uint8_t *message, size_t size) { manage_hear(context, message, size); }
static void work(void *context, mavsec_job *job) { worker_do(&((gateway *)context)->worker, job); }

static void hear_event(void *context, const mavsec_event *event) {
    gateway *g = context;
    bool ended = event->kind >= MAVSEC_PEER_RESTARTED && event->kind <= MAVSEC_CLOSED;
    if (event->kind == MAVSEC_UP || event->kind == MAVSEC_RESUMED) {
        g->linked = true;
        g->refused_at = LONG_AGO;
    }
    if (ended || event->kind == MAVSEC_STALLED) g->linked = false;
    g->steers |= event->kind == MAVSEC_STEER;
    if (ended) g->management.waiting = g->management.update_size = 0;
    if (event->kind >= MAVSEC_TWIN_OF_OURS) g->refused_at = hardware_now();
}

/* Starting */

static void start_link(gateway *g) {
    const mavsec_settings *settings = &g->provision->settings;
    size_t bonds_size = (mavsec_bond_memory() + 7) / 8 * 8;
    uint8_t seed[32];
    if (bonds_size + mavsec_link_memory(settings) > g->memory_size || !entropy_draw(seed, &g->entropy)) return;
    /* A session ends before the next begins, so one bond is enough. */
    g->bonds = (mavsec_bonds){.bonds = memset(g->memory, 0, bonds_size), .count = 1};
    memcpy(&g->bonds.run, seed, sizeof g->bonds.run);
    if (!entropy_draw(seed, &g->entropy)) return;
    mavsec_identity identity = standing_identity(g->peers, &g->standing, g->provision);
    mavsec_host host = {g, write_radio, deliver, hear_message, hear_event, work, NULL, &g->duty, &g->bonds};
    g->link = mavsec_link_start((uint8_t *)g->memory + bonds_size, settings, &identity, &host, seed);
    mavsec_wipe(seed, sizeof seed);
}

void gateway_start(gateway *g, void *memory, size_t size) {
    g->memory = memory;
    g->memory_size = size;
    g->refused_at = g->signal_at = g->vehicle.heard_at = LONG_AGO;
    g->management.restart_at = MAVSEC_NEVER;
    if (!(g->provision = standing_load(&g->standing))) return;
    g->on_ground = g->provision->certificate[4] == ROLE_GROUND;
    journal_load(&g->tally, &TALLIES);
    g->tally.starts++;
    g->tally.crashes += hardware_start_cause() == WATCHDOG_BIT;
    journal_save(&TALLIES, &g->tally);
    entropy_start(&g->entropy, g->provision->seed, g->tally.starts);
    worker_start(&g->worker, g->provision, &g->entropy);
    start_link(g);
    hardware_open(RADIO, g->provision->radio_baud);
    port_open(g);
    g->second_at = g->looked_at = hardware_now();
}

void gateway_identify(gateway *g) {
    mavsec_identity identity = standing_identity(g->peers, &g->standing, g->provision);
    mavsec_link_identify(g->link, &identity, hardware_now());
    g->due = 0;
}

/* Running */

static void read_radio(gateway *g) {
    uint8_t bytes[RADIO_CHUNK], stripped[RADIO_CHUNK + SIK_LONGEST_REPORT];
    sik_report reports[sizeof stripped / SIK_SHORTEST_REPORT];
    bool sik = g->provision->settings.radio.reads_mavlink;
    size_t size;
    for (size_t total = 0; total < RADIO_BUFFER && (size = hardware_read(bytes, sizeof bytes, RADIO));) {
        total += size;
        g->this_second.in[RADIO] += (uint32_t)size;
        if (!g->link) continue;
        if (sik) size = sik_strip(stripped, reports, &g->filter, bytes, size);
        for (size_t i = 0; i < g->filter.reports; i++) {
            g->signal = reports[i];
            mavsec_link_radio_report(g->link, g->signal.txbuf, g->signal_at = hardware_now());
        }
        if (mavsec_link_receive(g->link, sik ? stripped : bytes, size, 0, hardware_now())) g->due = 0;
    }
}

/* A session under a replaced key would fail at its next handshake, perhaps in flight. So it ends on the ground. */
static void end_old_epoch(gateway *g) {
    mavsec_contact contact;
    mavsec_link_contact(&contact, g->link);
    if (!contact.old_epoch || g->vehicle.armed) return;
    mavsec_link_close(g->link);
}

static void report(gateway *g, mavsec_time now) {
    mavsec_status status;
    mavsec_link_status(&status, g->link, now);
    port_report(g, &status);
    g->steers = false;
}

/* Autopilots step their rates once a report, so a second is the gain which the link assumes. */
static void each_second(gateway *g, mavsec_time now) {
    mavsec_time load = 100 * g->busy / (now - g->second_at);
    g->load = (uint8_t)(load < 100 ? load : 100);
    g->last_second = g->this_second;
    g->this_second = (traffic){0};
    g->second_at = now;
    g->busy = g->due = 0;
    if (!g->link) start_link(g);
    if (!g->link) return;
    report(g, now);
    end_old_epoch(g);
    if (g->port.search.found && g->port.search.baud != g->tally.baud) {
        g->tally.baud = g->port.search.baud;
        journal_save(&TALLIES, &g->tally);
    }
}

static mavsec_time show(const gateway *g, mavsec_time now) {
    unsigned pattern = !g->provision                         ? NO_KEYS
                       : g->linked                           ? LINKED
                       : !g->link || g->entropy.failing      ? BROKEN
                       : now < g->refused_at + REFUSAL_SHOWN ? WRONG_PEER
                                                             : SEARCHING;
    mavsec_time step = now / LIGHT_STEP;
    bool on = pattern >> (step & 15) & 1;
    if (g->provision) hardware_light((light_kind)g->provision->light, on);
    for (light_kind any = LIGHT_LOW; !g->provision && any <= LIGHT_WS2812; any++) hardware_light(any, on);
    return (step + 1) * LIGHT_STEP;
}

static mavsec_time earlier(mavsec_time a, mavsec_time b) { return a < b ? a : b; }

mavsec_time gateway_step(gateway *g, bool waited) {
    mavsec_time began = hardware_now(), arrived = waited ? began : g->looked_at;
    hardware_feed_watchdog();
    if (!g->provision) return show(g, began);
    g->looked_at = began;
    if (began >= g->second_at + SECOND) each_second(g, began);
    port_read(g, arrived);
    if (g->link) mavsec_link_allow(g->link, g->on_ground && g->vehicle.armed, !g->on_ground && !g->vehicle.armed);
    read_radio(g);
    manage_answer(g);
    if (g->link && hardware_now() >= g->due) g->due = mavsec_link_poll(g->link, hardware_now());
    if (g->steers) report(g, hardware_now());
    mavsec_time now = hardware_now();
    mavsec_time until = earlier(earlier(show(g, now), g->second_at + SECOND), g->link ? g->due : MAVSEC_NEVER);
    g->busy += now - began;
    return g->management.waiting ? now : until;
}
