#include "rate.h"

#define BASE_CREEP ((usec)(ACK_TICK / CLOCK_SLEW)) /* in this time, two clocks part by a tick at the most */
#define SIGHTINGS 8
#define BOTH_WAYS 2.15f /* what a slotted radio carries in all, in the rate that it was told */
#define SPAN 0.5f       /* over which what leaves the radio is measured, and what is needed */

static float ticks(uint16_t span) { return (float)(int16_t)span * (ACK_TICK / 1e6f); }

void rate_start(rate *r, const mavsec_radio *radio, bool sounds) {
    *r = (rate){radio->first_rate, radio->first_rate, .empty_at = NEVER,
                .sounding = sounds && radio->first_rate > LIGHT_RATE};
    if (r->sounding) r->value = higher(radio->first_rate / 8, LIGHT_RATE);
    r->paused_until = r->queued_until = r->wanted_at = r->sighted_at = r->used.at = r->needed.at = LONG_AGO;
}

float gauge_read(gauge g, usec now) { return g.value / (1 + secs(now - g.at) / SPAN); }

static void add(gauge *g, size_t bytes, usec now) {
    *g = (gauge){gauge_read(*g, now) + (float)bytes / SPAN / (1 + lower(secs(now - g->at) / SPAN, 1)), now};
}

void rate_spend(rate *r, size_t bytes, bool spare, usec now) {
    add(&r->used, bytes, now);
    if (!spare) add(&r->needed, bytes, now);
    if (r->sounding) r->value = between(r->needed.value, r->value, r->told);
}

static void cut(rate *r, const mavsec_radio *radio, float drained) {
    r->value = higher(between(drained * BACK_OFF, r->value * DEEPEST_CUT * BACK_OFF, r->value),
                      lower(LEAST_RATE, radio->first_rate));
    r->peak = higher(PROVEN * r->peak, drained);
    r->limited = true;
    r->sounding = false;
}

/* By how much this delay exceeds the least one. */
static float excess(rate *r, uint16_t delay, usec now) {
    r->base = (uint16_t)(r->base + (now - r->base_at) / BASE_CREEP);
    r->base_at = now - (now - r->base_at) % BASE_CREEP;
    if (ticks((uint16_t)(delay - r->base)) < 0) r->base = delay;
    return ticks((uint16_t)(delay - r->base));
}

/* The bytes a second that have lately left the radio, or 0. */
static float drain(rate *r, sighting seen, bool proves, usec now) {
    if (now - r->sighted_at > us(SILENCE)) r->older = r->newer = seen;
    float since = ticks((uint16_t)(seen.when - r->newer.when));
    if (since > SPAN) {
        if (proves) r->peak = higher(r->peak, (float)(seen.written - r->newer.written) / since);
        r->older = r->newer;
        r->newer = seen;
    }
    float span = ticks((uint16_t)(seen.when - r->older.when));
    return span > SPAN / 2 ? (float)(seen.written - r->older.written) / span : 0;
}

static void grow(rate *r, const mavsec_radio *radio, float drained, float arrival, usec now) {
    bool busy = !radio->duplex || gauge_read(r->needed, now) > BUSY * r->value; /* any turn tries the whole rate */
    if (!busy && !r->sounding && r->value >= PROVEN * r->peak) return;
    float most = r->sounding ? between(2 * drained, r->value, r->told) : radio->most_rate;
    float growth = r->limited ? GROWTH : higher(arrival * arrival, GROWTH); /* under loss, news of a queue comes late */
    r->value = lower(r->value * (1 + growth * lower(secs(now - r->sighted_at), SPAN)), most);
    if (!r->sounding || r->value < r->told) return;
    r->sounding = false;
    r->peak = higher(r->peak, r->told);
}

/* At just the radio's rate a short queue would stand for ever, and letting it go costs nothing. */
static void let_drain(rate *r, float queue, usec now) {
    r->standing = r->sightings++ % SIGHTINGS ? lower(r->standing, queue) : queue;
    if (r->sightings % SIGHTINGS || r->standing < SPARE_QUEUE / 2 || now < r->paused_until + us(SPAN)) return;
    if (gauge_read(r->needed, now) > BUSY * r->value) r->paused_until = now + us(lower(r->standing, QUEUE_LIMIT));
}

/* `left` is how long the radio needs for all that it has been given. */
static void hold_off(rate *r, const mavsec_radio *radio, float left, float queue, usec now) {
    r->paused_until = now + us(between(lower(left, 2 * queue) - QUEUE_LIMIT / 2, 0, SILENCE / 2));
    r->empty_at = NEVER;
    if (r->pauses < USELESS_PAUSES) return;
    /* This may be no queue, but a path that has become longer. A lone ping through an empty radio will tell. */
    r->empty_at = now + us(lower(higher(left, queue), SILENCE / 2));
    r->paused_until = r->empty_at + us(2 * ACK_DELAY + radio->latency);
    r->pauses = 0;
}

void rate_sighted(rate *r, const mavsec_radio *radio, const flight *f, uint16_t when, float least_round_trip,
                  usec now) {
    const sent_unit *sent = flight_unit(f, f->acked);
    uint16_t delay = (uint16_t)(when - sent->at / ACK_TICK);
    if (r->sighted_at == LONG_AGO) { /* the first unit may have met a queue too */
        float longer = secs(now - sent->at) - least_round_trip - ACK_DELAY - 2 * radio->latency;
        r->base = (uint16_t)(delay - (radio->duplex ? us(between(longer, 0, SILENCE)) / ACK_TICK : 0));
        r->base_at = now;
    }
    /* A long unit is slower than a short one with no queue at all. */
    float own = radio->duplex ? sent->weight * higher(1 / r->value - 1 / radio->line_rate, 0) : 0;
    float queue = excess(r, delay, now) - radio->latency - own;
    /* A radio that ignores frames has short packets only for the gaps between lone units, which must stay empty. */
    bool gaps = sent->alone && !r->reports;
    float drained = drain(r, (sighting){sent->written, when}, !gaps, now);
    r->queued_until = queue <= SPARE_QUEUE ? LONG_AGO : now + us(SPAN);
    if (queue <= SPARE_QUEUE && (!gaps || r->value < BUSY * r->peak))
        grow(r, radio, drained, share_of(f->tallies[sent->alone]), now);
    r->sighted_at = now;
    /* Well below the rate, one slow unit is no queue. */
    bool lone = r->last_queue < QUEUE_LIMIT / 2 && gauge_read(r->used, now) < BUSY * r->value;
    r->last_queue = queue;
    if (radio->duplex) let_drain(r, queue + radio->latency, now);

    if (sent->at >= r->empty_at && sent->at < r->paused_until + us(SPAN)) { /* it met no queue, whatever its delay */
        if (queue > QUEUE_LIMIT / 2) r->value = between(r->before, r->value, r->peak);
        r->base = (uint16_t)(delay - us(between(queue, 0, own)) / ACK_TICK);
        r->paused_until = now;
        r->empty_at = NEVER;
        queue = own = 0;
    }
    if (queue + own < QUEUE_LIMIT / 2) r->pauses = 0;
    bool lingers = r->pauses && sent->at > r->paused_until + us(SPAN);
    if ((queue < QUEUE_LIMIT && !lingers) || sent->at < r->paused_until || drained <= 0 || lone) return;
    if (!r->pauses++) r->before = r->value;
    if (gauge_read(r->used, now) < (1 - BUSY) * r->value) r->pauses = (uint8_t)USELESS_PAUSES; /* so it is in doubt */
    /* What overflows seems to have left the radio, and between turns nothing does. So the queue's length counts too. */
    float implied = r->value * root((radio->duplex ? 3 : 1) * QUEUE_LIMIT / higher(queue, QUEUE_LIMIT));
    bool shrinks = radio->duplex && drained * BACK_OFF > r->value;
    if (queue >= QUEUE_LIMIT) cut(r, radio, shrinks ? drained : radio->duplex ? lower(drained, implied) : implied);
    hold_off(r, radio, (float)(f->written - sent->written) / r->value - (secs(now - sent->at) - queue), queue, now);
}

void rate_share(rate *r, const mavsec_radio *radio, float peers) {
    if (!radio->duplex || radio->latency <= 0 || peers < r->told / 2 || r->value > BOTH_WAYS * r->told) return;
    r->value = lower(r->value, higher(r->told, BOTH_WAYS * r->told - peers));
}

float rate_lending(const rate *r, const meter *m, usec now) {
    /* A faster radio gains nothing by it, unless shorter packets are to be had in no other way. */
    bool helps = r->value <= SLOW_SLOTS || !r->reports;
    if (!helps || r->sounding || now >= r->wanted_at + us(2 * SILENCE)) return r->value;
    float offered = meter_lately(m, MAVSEC_OFFERED_BYTES, now);
    return offered < LIGHT_RATE ? higher((1 - LENT_SHARE) * r->value, higher(offered, 2 * LEAST_RATE)) : r->value;
}

void rate_reported(rate *r, const mavsec_radio *radio, unsigned percent_free, usec now) {
    float held = (float)radio->buffer * (float)(100 - fewer(percent_free, 100)) / 100;
    if (held / r->value < QUEUE_LIMIT + radio->latency && percent_free > 30) return;
    cut(r, radio, r->value * between((float)percent_free / 100 + 0.2f, 0, BUSY)); /* the fuller, the deeper */
    r->paused_until = now + us(lower(held / r->value, SILENCE / 2));
}
