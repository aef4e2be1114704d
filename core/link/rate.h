/* How many bytes a second the radio really takes.
 *
 * Loss says nothing about that, so the sign of too much is a queue: units that take longer than they did. The link then
 * pauses until the queue has gone, and keeps to a little less than what left the radio meanwhile, lost or not. The rate
 * grows again while it is needed, and in any case to most of what the radio has been seen to carry, since a moment's
 * stall looks like a slow radio too.
 *
 * Telemetry alone seldom fills a radio, so the first loss would find its rate unknown, and repairs would flood a slow
 * one. So a session begins by sounding: it fills the air with padding, up to the rate that it was told or to a queue.
 */
#ifndef LINK_RATE_H
#define LINK_RATE_H

#include "flight.h"
#include "meter.h"

typedef struct {
    uint32_t written;
    uint16_t when; /* it came, by the peer's clock */
} sighting;

/* Bytes a second over about the last half of one. */
typedef struct {
    float value;
    usec at;
} gauge;

typedef struct {
    float value, told;
    float peak;         /* the most that has left the radio in a second, which each cut makes less certain */
    gauge used, needed; /* the latter leaves out what only filled spare air */
    uint16_t base;      /* the least delay in ACK_TICKs, the clocks' difference included */
    usec base_at;
    sighting older, newer;
    usec sighted_at, paused_until;
    usec queued_until;          /* a queue has begun to form, so no air is spare */
    usec wanted_at;             /* the peer last said that it is short of air */
    usec empty_at;              /* within a pause: from then on, a unit's delay is the path's own. Else NEVER. */
    float before;               /* the rate before the pauses that have not helped so far */
    float last_queue, standing; /* the latter: the least of the last few sightings */
    uint8_t sightings, pauses;
    bool sounding; /* meanwhile new symbols may go at the rate that was told */
    bool limited;  /* it has met a queue */
    bool reports;  /* the radio does, so it looks for frames too */
} rate;

void rate_start(rate *r, const mavsec_radio *radio, bool sounds);
void rate_spend(rate *r, size_t bytes, bool spare, usec now);
float gauge_read(gauge g, usec now);
static inline float rate_left(const rate *r, usec now) { return r->value - gauge_read(r->needed, now); }

/* The highest acknowledged unit has come at that time of the peer's. */
void rate_sighted(rate *r, const mavsec_radio *radio, const flight *f, uint16_t when, float least_round_trip, usec now);

/* A slotted radio carries more than it was told in time that the peer lends, and a busy peer lends less. `peers` is
 * that end's bytes a second. A radio that has carried more than both ends' share is faster than it was told, and is
 * left alone. */
void rate_share(rate *r, const mavsec_radio *radio, float peers);

/* What is left to an end that lends. Under heavy loss, repairs and beacons for a few commands would fill its share of a
 * slotted radio, in which the peer could send. An end with more than a light load keeps its share. */
float rate_lending(const rate *r, const meter *m, usec now);

/* What may be sent while no ack would tell of a queue. */
static inline float rate_unwatched(const rate *r) {
    return r->limited ? between(PROVEN * r->peak, r->value / 2, r->value) : r->value;
}

/* With no acks, only a SiK's own report can tell of a queue, and while sounding it may tell first. */
void rate_reported(rate *r, const mavsec_radio *radio, unsigned percent_free, usec now);

#endif
