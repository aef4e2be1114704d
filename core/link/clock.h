/* Bounds a frame's age by the receiver's own clock.
 *
 * Each end tells its time, and when it got the other's. If our time r reached the peer at its time t, then a frame that
 * it stamped s entered it no earlier than our r + (s - t). That bound is too early by the delay of the way back, which
 * nobody can measure. So a guess at it is taken off only on a path so slow that such frames would otherwise never pass.
 * All of this travels under a full tag. */
#ifndef LINK_CLOCK_H
#define LINK_CLOCK_H

#include "base.h"

#define TIMES_SIZE 12u

/* Times on the wire are milliseconds since a little before the session's keys were made. */
typedef struct {
    usec zero;
    uint32_t theirs, theirs_came; /* the peer's last time and ours when it came, or zeros */
    uint32_t lead;                /* r - t, of the best exchange */
    usec lead_at;
    float least_round_trip; /* or 0 */
    uint8_t alike;          /* how often it has been seen again */
} peer_clock;

/* The responder has its keys first, so the message that gives the initiator its own also tells the responder's time. */
void clock_start(peer_clock *c, bool initiator, usec now);

static inline uint32_t clock_stamp(const peer_clock *c, usec at) {
    return (uint32_t)(later(at - c->zero, 0) / STAMP_TICK);
}

uint8_t *clock_put(uint8_t *out, const peer_clock *c, usec now);
void clock_take(peer_clock *c, reader *in, usec now);

/* Whether a frame with this stamp is surely within its lifetime. `round_trip` is the least that acks have shown, or 0.
 */
bool clock_in_time(const peer_clock *c, uint32_t stamp, float lifetime, float round_trip, usec now);

#endif
