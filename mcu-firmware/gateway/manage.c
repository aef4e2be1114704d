/* Answers a ground's requests, in a binary form of the management messages. mavsec/management/board.py is the other
 * end.
 *
 *     request   0x81 | flags:8 | id:16 | kind:8 | the next piece of an update       flags: 1 is a reply, 2 has more
 * pieces reply     0x81 |    1    | id:16 | outcome:8 | a status
 *
 * A request in any other form is answered with OTHER_FORM, and the ground then asks again in this one. */
#include <string.h>

#include "gateway.h"

#define FORM 0x81
#define HEADER 4u
#define TIME_TO_ANSWER (SECOND / 2)
#define SPEAKING (3 * SECOND)

enum { REPLY = 1, MORE = 2 };
enum { PING = 1, STATUS, UPDATE, RESTART, UNKNOWN = 255 };
enum { DONE, NEWS, DAMAGED, NEEDS_FILE, NOT_SAVED, OTHER_FORM, IS_ARMED, NOT_ALLOWED };

_Static_assert((int)TAKEN_NOTHING_NEW == DONE && (int)UPDATE_NOT_SAVED == NOT_SAVED,
               "an update's outcome is sent as it is");

/* Later versions may add to its end. */
typedef struct {
    char version[16];
    uint32_t uptime, starts, crashes, overruns, serial, baud;
    traffic rates;
    uint16_t epoch;
    uint8_t cause, load, armed, autopilot_speaks, noise_fails, unused;
} status;

void manage_hear(gateway *g, const uint8_t *message, size_t size) {
    management *m = &g->management;
    if (size <= HEADER || message[1] & REPLY) return;
    uint8_t kind = message[0] == FORM ? message[HEADER] : UNKNOWN;
    if (kind == UPDATE) {
        if (memcmp(message + 2, m->update_id, 2)) m->update_size = 0;
        memcpy(m->update_id, message + 2, 2);
        size_t piece = size - HEADER - 1;
        if (m->update_size + piece <= sizeof m->update) memcpy(m->update + m->update_size, message + HEADER + 1, piece);
        if (m->update_size <= sizeof m->update) m->update_size += piece;
    }
    if (message[1] & MORE || m->waiting == MOST_REQUESTS) return;
    m->requests[m->waiting++] = (request){kind, {message[2], message[3]}};
}

static status status_of(const gateway *g) {
    mavsec_time now = hardware_now();
    return (status){.version = MAVSEC_VERSION,
                    .uptime = (uint32_t)(now / SECOND),
                    .starts = g->tally.starts,
                    .crashes = g->tally.crashes,
                    .overruns = hardware_overruns(),
                    .serial = g->standing.serial,
                    .baud = g->port.search.found ? g->port.search.baud : 0,
                    .rates = g->last_second,
                    .epoch = g->standing.epoch,
                    .cause = (uint8_t)hardware_start_cause(),
                    .load = g->load,
                    .armed = g->vehicle.armed,
                    .autopilot_speaks = now < g->vehicle.heard_at + SPEAKING,
                    .noise_fails = g->entropy.failing};
}

static uint8_t carry_out(gateway *g, uint8_t kind) {
    management *m = &g->management;
    mavsec_contact contact;
    mavsec_link_contact(&contact, g->link);
    size_t size = m->update_size;
    if (kind == UPDATE) m->update_size = 0;
    if (kind < PING || kind > RESTART) return OTHER_FORM;
    if (g->on_ground || (contact.update_only && kind != UPDATE)) return NOT_ALLOWED;
    if (kind == PING || kind == STATUS) return DONE;
    if (g->vehicle.armed) return IS_ARMED;
    if (kind == RESTART) {
        m->restart_at = hardware_now() + TIME_TO_ANSWER;
        return DONE;
    }
    update_outcome outcome =
        size > sizeof m->update ? UPDATE_NEEDS_FILE : standing_update(&g->standing, g->provision, m->update, size);
    if (outcome == TAKEN_NEWS) gateway_identify(g);
    return (uint8_t)outcome;
}

void manage_answer(gateway *g) {
    management *m = &g->management;
    for (size_t i = 0; i < m->waiting; i++) {
        request asked = m->requests[i];
        uint8_t reply[HEADER + 1 + sizeof(status)] = {FORM, REPLY, asked.id[0], asked.id[1], carry_out(g, asked.kind)};
        bool with_status = asked.kind == STATUS && reply[HEADER] == DONE;
        if (with_status) memcpy(reply + HEADER + 1, (status[]){status_of(g)}, sizeof(status));
        mavsec_link_manage(g->link, reply, with_status ? sizeof reply : HEADER + 1);
        g->due = 0;
    }
    m->waiting = 0;
    if (g->vehicle.armed) m->restart_at = MAVSEC_NEVER;
    if (hardware_now() >= m->restart_at) hardware_restart();
}
