/* The side with plain MAVLink: an autopilot's UART, or a ground station's USB port. */
#include <string.h>

#include "../../core/mavlink/header.h"
#include "gateway.h"

enum { HEARTBEAT = 0, RADIO_STATUS = 109 };
enum { TYPE_AT = 4, AUTOPILOT_AT, MODE_AT, TYPE_STATION = 6, NO_AUTOPILOT = 8, ARMED = 0x80, AUTOPILOT_COMPONENT = 1 };
enum { OWN_SYSTEM = 51, SIK_COMPONENT = 68, OWN_COMPONENT = 69, UNKNOWN = 255 };

#define FRAME_TIME (SECOND / 5)       /* the longest frame at the slowest baud, with room to spare */
#define LONGEST_WAIT (SECOND / 2)     /* for a frame on its way out; steering input lives for twice that */
#define ALIVE (5 * SECOND / 2)        /* some stations take any frame as a sign of the vehicle's life */
#define SIGNAL_LIFETIME (12 * SECOND) /* an idle link draws a report with each keepalive */

/* The processor can fill before the radio does, and then it steers the autopilot in the same way. */
enum { HOLD_LOAD = 70, HOLD = 50, SLOW_LOAD = 85, SLOW = 40 };

static const mavlink_definition *definition_of(uint32_t id) {
    size_t count;
    const mavlink_definition *all = mavlink_built_in(&count);
    return mavlink_find(id, all, count);
}

static uint8_t field(const uint8_t *frame, size_t at) {
    return at < mavlink_length(frame) ? mavlink_payload(frame)[at] : 0;
}

/* Companion programs often claim to be an autopilot, and must not be able to call the vehicle disarmed. */
static void watch_vehicle(vehicle *v, const uint8_t *frame) {
    if (mavlink_id(frame) != HEARTBEAT || field(frame, TYPE_AT) == TYPE_STATION) return;
    bool own = mavlink_component(frame) == AUTOPILOT_COMPONENT, armed = field(frame, MODE_AT) & ARMED;
    if (!own && field(frame, AUTOPILOT_AT) == NO_AUTOPILOT) return;
    v->heard_at = hardware_now();
    if (own) v->component_1_speaks = true;
    if (own || !v->component_1_speaks) v->armed = armed;
}

void port_open(gateway *g) {
    if (!g->on_ground) baud_start(&g->port.search, g->tally.baud, hardware_now());
    hardware_open(PORT, g->on_ground ? OVER_USB : g->port.search.baud);
}

/* Towards the link */

/* Returns the count of bytes that may have been noise. */
static size_t take(gateway *g, const uint8_t *frame, size_t size, mavsec_time arrived) {
    port *p = &g->port;
    mavsec_time now = hardware_now();
    if (!g->on_ground) {
        if (definition_of(mavlink_id(frame))) baud_confirm(&p->search, now);
        if (!p->search.found) return size;
        watch_vehicle(&g->vehicle, frame);
    }
    if (mavlink_id(frame) == HEARTBEAT) p->speaks_v1 = !mavlink_v2(frame);
    if (!g->link || mavlink_id(frame) == RADIO_STATUS) return 0; /* which describes one hop */
    if (mavsec_link_send(g->link, frame, size, arrived, now) == MAVSEC_POLL) g->due = 0;
    return 0;
}

/* Scans the kept bytes and the `fresh` ones after them. Returns the count of those that were noise. */
static size_t scan(gateway *g, size_t fresh, mavsec_time arrived) {
    port *p = &g->port;
    uint32_t edges[2 * sizeof p->bytes / MAVLINK_MIN_FRAME];
    size_t count, size = p->parser.kept + fresh, held_until = p->parser.held ? p->parser.kept : 0;
    const mavlink_definition *all = mavlink_built_in(&count);
    size_t frames =
        mavlink_scan(edges, &p->parser, fresh ? MAVLINK_STREAM : MAVLINK_SILENCE, p->bytes, size, all, count);
    size_t noise = p->parser.skipped;
    for (const uint32_t *edge = edges; frames--; edge += 2)
        noise += take(g, p->bytes + edge[0], edge[1] - edge[0], edge[0] < held_until ? p->held_since : arrived);
    if (p->parser.held <= fresh) p->held_since = arrived;
    memmove(p->bytes, p->bytes + size - p->parser.kept, p->parser.kept);
    return noise;
}

/* What a station has not taken in time is stale. */
static void drop_stuck(port *p, mavsec_time now) {
    uint32_t sent = p->written - (uint32_t)hardware_unsent(PORT);
    if (sent != p->sent || sent == p->written) p->moved_at = now;
    p->sent = sent;
    if (now > p->moved_at + LONGEST_WAIT) hardware_discard_unsent(PORT);
}

void port_read(gateway *g, mavsec_time arrived) {
    port *p = &g->port;
    size_t noise = 0, size;
    for (size_t total = 0;
         total < PORT_BUFFER && (size = hardware_read(p->bytes + p->parser.kept, PORT_CHUNK, PORT));) {
        total += size;
        g->this_second.in[PORT] += (uint32_t)size;
        noise += scan(g, size, arrived);
    }
    mavsec_time now = hardware_now();
    if (p->parser.held && now > p->held_since + FRAME_TIME) noise += scan(g, 0, arrived);
    if (!g->on_ground && !g->vehicle.armed && baud_doubt(&p->search, noise, now)) {
        hardware_open(PORT, p->search.baud);
        memset(&p->parser, 0, sizeof p->parser);
    }
    drop_stuck(p, now);
}

/* From the link */

static void say(gateway *g, const uint8_t *frame, size_t size) {
    size_t room = g->on_ground ? PORT_OUT_BUFFER : g->port.search.baud / 10 / (SECOND / LONGEST_WAIT);
    if (hardware_unsent(PORT) + size > (room < PORT_OUT_BUFFER ? room : PORT_OUT_BUFFER)) return;
    hardware_write(PORT, frame, size);
    g->port.written += (uint32_t)size;
    g->this_second.out[PORT] += (uint32_t)size;
}

void port_deliver(gateway *g, const uint8_t *frame, size_t size) {
    if (mavlink_id(frame) == RADIO_STATUS) return;
    if (g->on_ground) watch_vehicle(&g->vehicle, frame);
    say(g, frame, size);
}

static void say_radio_status(gateway *g, uint8_t component, const sik_report *r) {
    uint8_t payload[] = {(uint8_t)r->errors,
                         (uint8_t)(r->errors >> 8),
                         (uint8_t)r->repaired,
                         (uint8_t)(r->repaired >> 8),
                         r->rssi,
                         r->remote_rssi,
                         r->txbuf,
                         r->noise,
                         r->remote_noise};
    uint8_t sequence = g->port.sequence++;
    uint8_t v1[SIK_LONGEST_REPORT] = {MAVLINK_V1, sizeof payload, sequence, OWN_SYSTEM, component, RADIO_STATUS};
    uint8_t v2[SIK_LONGEST_REPORT] = {MAVLINK_V2, sizeof payload, 0, 0, sequence, OWN_SYSTEM, component, RADIO_STATUS};
    uint8_t *frame = g->port.speaks_v1 ? v1 : v2;
    size_t size = mavlink_header(frame) + sizeof payload;
    memcpy(frame + mavlink_header(frame), payload, sizeof payload);
    uint16_t checksum = mavlink_checksum(frame + 1, size - 1, definition_of(RADIO_STATUS)->extra);
    frame[size++] = (uint8_t)checksum;
    frame[size++] = (uint8_t)(checksum >> 8);
    say(g, frame, size);
}

/* Where the radio reports no signal, the percentage of packets that arrive stands in for it. Stations convert to dBm
 * only what comes from a SiK's own ids. */
void port_report(gateway *g, const mavsec_status *status) {
    mavsec_time now = hardware_now();
    if (g->on_ground ? now > g->vehicle.heard_at + ALIVE : !g->linked) return;
    bool heard = now < g->signal_at + SIGNAL_LIFETIME && g->signal.remote_rssi;
    sik_report report = {.rssi = (uint8_t)(100 * status->quality + 0.5f),
                         .remote_rssi = (uint8_t)(100 * status->remote_quality + 0.5f),
                         .noise = UNKNOWN,
                         .remote_noise = UNKNOWN};
    if (heard) report = g->signal;
    report.errors = 0;
    for (mavsec_counter i = MAVSEC_REFUSED_MALFORMED; i <= MAVSEC_REFUSED_NONSENSE; i++)
        report.errors = (uint16_t)(report.errors + status->totals[i]);
    report.repaired = (uint16_t)status->totals[MAVSEC_SENT_REPAIRS];
    uint8_t most = g->load > SLOW_LOAD ? SLOW : g->load > HOLD_LOAD ? HOLD : 100;
    report.txbuf = status->txbuf < most ? status->txbuf : most;
    say_radio_status(g, heard ? SIK_COMPONENT : OWN_COMPONENT, &report);
}
