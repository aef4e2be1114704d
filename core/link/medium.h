/* Who may send, when and how much: freely, in turns, when called, within a duty cycle or at a fixed rate. Each gives a
 * time and a budget, and nothing above asks which it is. Writes are paced, so that nothing queues in the tty. */
#ifndef LINK_MEDIUM_H
#define LINK_MEDIUM_H

#include "allowance.h"
#include "meter.h"
#include "shards.h"

#define MAX_BURST (MAX_SHARDS * 12 + MAX_UNIT) /* on the line, for one unit */

/* How a SiK is brought to give each unit a packet of its own. It ends a packet before and after anything that looks
 * like a frame, but gives up its time slot if that does not fit. */
typedef enum {
    PACKED,
    BROKEN, /* an empty frame follows each unit, at the cost of a packet more */
    POSED,  /* every second unit poses as a frame */
    WHOLE   /* each does, so that the radio waits for all of it, and a zero parts them */
} parting;

/* How a unit goes on the line. */
typedef struct {
    size_t shards; /* or 0 */
    parting parting;
    bool lossy; /* it does not rely on the delimiter before it */
    float cost; /* seconds of the pacer's for each byte */
} form;

typedef struct {
    size_t bytes; /* on the line, for the rest of the turn */
    size_t exact; /* the size that the next unit must have, or 0 */
    bool elastic; /* it is only for fairness */
} budget;

typedef struct {
    const mavsec_settings *settings;
    const mavsec_host *host;
    meter *meter;
    turns turns;
    duty duty;
    fixed_rate fixed;
    usec hushed_until; /* a vehicle knows that others share the channel */
    usec turn_began, answered_at;
    size_t turn_left;
    bool in_turn, turn_elicits, at_fixed_rate, posing;
    uint8_t out[MAX_BURST];
    size_t out_at, out_size, fill; /* the last: bytes in the radio's unfinished packet */
    uint32_t address;
    usec sealing_time; /* that a cipher on a device takes, by which the next record begins earlier */
    usec line_free, paced, prompted_at;
    float cost;
    uint32_t tries;     /* turns since the last answer */
    uint8_t unfinished; /* turns whose end did not come at once, since the line last rested */
    uint8_t groups;
} medium;

void medium_start(medium *m, const mavsec_settings *settings, const mavsec_host *host, meter *counts, bool leads);

static inline bool takes_turns(const medium *m) { return !m->settings->radio.duplex; }
static inline bool is_seated(const medium *m) { return m->settings->shared && takes_turns(m); }
static inline bool is_shared(const medium *m, usec now) { return m->settings->shared || now < m->hushed_until; }

/* Writes what is due. Returns when there is more, or NEVER once all is written. */
usec medium_flush(medium *m, usec now);

/* When something that is wanted at that time may go. If that is now, a turn has begun, and must be ended. */
usec medium_grant(medium *m, usec wanted, contact c, bool has_session, bool urgent, usec now);
budget medium_budget(const medium *m, usec now);

/* How much of that rate a duty cycle or a fixed rate leaves. */
float medium_rate(const medium *m, float rate);

/* What a unit of this size costs, in bytes of full packets. */
size_t medium_weight(const medium *m, size_t size, form f);

/* Each returns when its last byte will have left. A unit that is not the last leaves the turn open. */
usec medium_send_unit(medium *m, const uint8_t *unit, size_t size, form f, bool last, uint32_t address, usec now);
usec medium_send_line(medium *m, const uint8_t *line, size_t size, uint32_t address, usec now);
void medium_end_turn(medium *m, bool elicits, float dice);

/* The peer's ack has come; `complete` if it has the end of our last turn. */
void medium_answered(medium *m, bool complete);

#endif
