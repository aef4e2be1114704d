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

typedef struct {
    float value, before; /* the latter: before the pauses that have not helped so far */
    float needed;        /* bytes a second lately, but for those that only filled spare air */
    usec needed_at;
    uint16_t base; /* the least delay in ACK_TICKs, clocks' difference included */
    usec base_at;
    sighting older, newer;
    usec paused_until, sighted_at;
    uint8_t pauses;
    bool limited; /* it has met a queue */
} rate;

void rate_start(rate *r, const mavsec_radio *radio);
void rate_spend(rate *r, size_t bytes, usec now);
float rate_needed(const rate *r, usec now);

/* A unit has come at that time of the peer's. `written` counts all line bytes so far. */
void rate_sighted(rate *r, const mavsec_radio *radio, const sent_unit *sent, uint16_t when, uint32_t written, usec now);

/* With no acks, only a SiK's own report can tell of a queue. */
void rate_reported(rate *r, const mavsec_radio *radio, unsigned percent_free, usec now);

#endif
