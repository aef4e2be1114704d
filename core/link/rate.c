#include "rate.h"

#define BASE_CREEP ((usec)(ACK_TICK / CLOCK_SLEW)) /* in this time, two clocks part by a tick at the most */
#define SPAN 0.5f /* over which what leaves the radio is measured, and what is needed */

static float ticks(uint16_t span) { return (float)(int16_t)span * (ACK_TICK / 1e6f); }

void rate_start(rate *r, const mavsec_radio *radio) {
    *r = (rate){.value = radio->first_rate, .proven = radio->duplex ? 0 : radio->first_rate, .empty_at = NEVER};
    r->paused_until = r->queued_until = r->sighted_at = r->used.at = r->needed.at = LONG_AGO;
}

float gauge_read(gauge g, usec now) { return g.value / (1 + secs(now - g.at) / SPAN); }

static void add(gauge *g, size_t bytes, usec now) {
    *g = (gauge){gauge_read(*g, now) + (float)bytes / SPAN / (1 + lower(secs(now - g->at) / SPAN, 1)), now};
}

void rate_spend(rate *r, size_t bytes, bool spare, usec now) {
    add(&r->used, bytes, now);
    if (!spare) add(&r->needed, bytes, now);
}

static void cut(rate *r, const mavsec_radio *radio, float drained) {
    r->value =
        higher(between(drained, r->value * DEEPEST_CUT, r->value) * BACK_OFF, lower(LEAST_RATE, radio->first_rate));
    r->proven = lower(r->proven, r->value);
    r->limited = true;
}

void rate_sighted(rate *r, const mavsec_radio *radio, const sent_unit *sent, uint16_t when, uint32_t written,
                  float least_round_trip, usec now) {
    sighting seen = {sent->at, sent->written, when};
    uint16_t delay = (uint16_t)(when - sent->at / ACK_TICK);
    if (r->sighted_at == LONG_AGO) { /* the first unit may have met a queue too */
        float longer = secs(now - sent->at) - least_round_trip - ACK_DELAY - 2 * radio->latency;
        r->base = (uint16_t)(delay - (radio->duplex ? us(between(longer, 0, SILENCE)) / ACK_TICK : 0));
        r->base_at = now;
    }
    if (now - r->sighted_at > us(SILENCE)) r->older = r->newer = seen;
    float elapsed = lower(secs(now - r->sighted_at), SPAN);
    r->sighted_at = now;
    r->base = (uint16_t)(r->base + (now - r->base_at) / BASE_CREEP);
    r->base_at = now - (now - r->base_at) % BASE_CREEP;
    if (ticks((uint16_t)(delay - r->base)) < 0) r->base = delay;
    if (ticks((uint16_t)(when - r->newer.when)) > SPAN) {
        r->older = r->newer;
        r->newer = seen;
    }

    /* A long unit is slower than a short one with no queue at all. */
    float own = radio->duplex ? sent->weight * higher(1 / r->value - 1 / radio->line_rate, 0) : 0;
    float queue = ticks((uint16_t)(delay - r->base)) - radio->latency - own,
          span = ticks((uint16_t)(when - r->older.when));
    float drained = span > SPAN / 2 ? (float)(sent->written - r->older.written) / span : 0;
    bool low = queue <= SPARE_QUEUE;
    r->queued_until = low ? LONG_AGO : now + us(SPAN);
    if (low) r->proven = higher(r->proven, drained);
    if (low && (!radio->duplex || gauge_read(r->needed, now) > BUSY * r->value)) /* any turn tries the whole rate */
        r->value = lower(r->value * (1 + (r->limited ? GROWTH : 1) * elapsed), radio->most_rate);
    if (sent->at >= r->empty_at && sent->at < r->paused_until) { /* it met no queue, whatever its delay */
        if (queue > QUEUE_LIMIT / 2) r->value = higher(r->value, r->before);
        r->base = (uint16_t)(delay - us(between(queue, 0, own)) / ACK_TICK);
        r->paused_until = now;
        r->empty_at = NEVER;
        queue = own = 0;
    }
    if (queue + own < QUEUE_LIMIT / 2) r->pauses = 0;
    bool lingers = r->pauses && sent->at > r->paused_until + us(SPAN);
    if ((queue < QUEUE_LIMIT && !lingers) || sent->at < r->paused_until || drained <= 0) return;

    if (!r->pauses++) r->before = r->value;
    /* What overflows seems to have left the radio, so a long queue counts too. */
    if (queue >= QUEUE_LIMIT)
        cut(r, radio, lower(radio->duplex ? drained : r->value, r->value * root(QUEUE_LIMIT / queue)));
    float left = (float)(written - sent->written) / r->value - (secs(now - sent->at) - queue);
    r->paused_until = now + us(between(lower(left, 2 * queue) - QUEUE_LIMIT / 2, 0, SILENCE / 2));
    r->empty_at = NEVER;
    if (r->pauses < USELESS_PAUSES) return;
    /* This may be no queue, but a path that has become longer. A lone ping through an empty radio will tell. */
    r->empty_at = now + us(lower(higher(left, queue), SILENCE / 2));
    r->paused_until = r->empty_at + us(2 * ACK_DELAY + radio->latency);
    r->pauses = 0;
}

void rate_reported(rate *r, const mavsec_radio *radio, unsigned percent_free, usec now) {
    float held = (float)radio->buffer * (float)(100 - fewer(percent_free, 100)) / 100;
    if (held / r->value < QUEUE_LIMIT + radio->latency && percent_free > 30) return;
    cut(r, radio, r->value * BUSY);
    r->paused_until = now + us(lower(held / r->value, SILENCE / 2));
}
