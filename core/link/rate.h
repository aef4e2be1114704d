/* How many bytes a second the radio really takes.
 *
 * Loss says nothing about that, so the sign of too much is a queue: units that take longer than they did. The link then
 * pauses until the queue has gone, and keeps to a little less than what left the radio meanwhile, lost or not. The rate
 * grows again only while it is needed. */
#ifndef LINK_RATE_H
#define LINK_RATE_H

#include "flight.h"

typedef struct {
    usec left;
    uint32_t written;
    uint16_t when; /* it came, by the peer's clock */
} sighting;

/* Bytes a second over about the last half of one. */
typedef struct {
    float value;
    usec at;
} gauge;

typedef struct {
    float value;
    float proven;       /* the most that has left the radio with no queue */
    gauge used, needed; /* the latter leaves out what only filled spare air */
    uint16_t base;      /* the least delay in ACK_TICKs, the clocks' difference included */
    usec base_at;
    sighting older, newer;
    usec sighted_at, paused_until;
    usec queued_until; /* a queue has begun to form, so no air is spare */
    usec empty_at;     /* within a pause: from then on, a unit's delay is the path's own. Else NEVER. */
    float before;      /* the rate before the pauses that have not helped so far */
    uint8_t pauses;
    bool limited; /* it has met a queue */
} rate;

void rate_start(rate *r, const mavsec_radio *radio);
void rate_spend(rate *r, size_t bytes, bool spare, usec now);
float gauge_read(gauge g, usec now);
static inline float rate_left(const rate *r, usec now) { return r->value - gauge_read(r->needed, now); }

/* The rate up to which redundancy may fill the air. Nobody knows that the radio takes more than a little above what it
 * has taken, or than plain MAVLink would ask of it. */
static inline float rate_trusted(const rate *r, float plain) {
    return lower(r->value, higher(higher(TRUST * r->proven, plain), LEAST_TRUSTED));
}

/* A unit has come at that time of the peer's. `written` counts all line bytes so far. */
void rate_sighted(rate *r, const mavsec_radio *radio, const sent_unit *sent, uint16_t when, uint32_t written,
                  float least_round_trip, usec now);

/* With no acks, only a SiK's own report can tell of a queue. */
void rate_reported(rate *r, const mavsec_radio *radio, unsigned percent_free, usec now);

#endif
