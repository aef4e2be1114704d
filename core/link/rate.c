#include "rate.h"

#define BASE_CREEP ((usec)(ACK_TICK / CLOCK_SLEW)) /* in this time, two clocks part by a tick at the most */
#define SPAN 0.5f                                  /* over which what leaves the radio is measured, and what is needed */
#define USELESS_PAUSES 3

static float ticks(uint16_t span) { return (float)(int16_t)span * (ACK_TICK / 1e6f); }

void rate_start(rate *r, const mavsec_radio *radio) {
    *r = (rate){.value = radio->first_rate, .paused_until = LONG_AGO, .sighted_at = LONG_AGO, .needed_at = LONG_AGO};
}

float rate_needed(const rate *r, usec now) { return r->needed / (1 + secs(now - r->needed_at) / SPAN); }

void rate_spend(rate *r, size_t bytes, usec now) {
    r->needed = rate_needed(r, now) + (float)bytes / SPAN / (1 + lower(secs(now - r->needed_at) / SPAN, 1));
    r->needed_at = now;
}

static void cut(rate *r, const mavsec_radio *radio, float drained) {
    r->value = higher(between(drained, r->value * DEEPEST_CUT, r->value) * BACK_OFF, lower(LEAST_RATE, radio->first_rate));
    r->limited = true;
}

void rate_sighted(rate *r, const mavsec_radio *radio, const sent_unit *sent, uint16_t when, uint32_t written, usec now) {
    sighting seen = {sent->at, sent->written, when};
    uint16_t delay = (uint16_t)(when - sent->at / ACK_TICK);
    if (r->sighted_at == LONG_AGO) {
        r->base = delay;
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

    float queue = ticks((uint16_t)(delay - r->base)) - radio->latency, span = ticks((uint16_t)(when - r->older.when));
    if (queue < QUEUE_LIMIT) {
        r->pauses = 0;
        if (queue < QUEUE_LIMIT / 2 && rate_needed(r, now) > BUSY * r->value)
            r->value = lower(r->value * (1 + (r->limited ? GROWTH : 1) * elapsed), radio->most_rate);
        return;
    }
    if (sent->at < r->paused_until || span < SPAN / 2) return;
    if (!r->pauses) r->before = r->value;
    if (++r->pauses > USELESS_PAUSES) { /* no queue then, but a path that has become longer */
        r->base = delay;
        r->value = r->before;
        r->pauses = 0;
        return;
    }
    float drained = (float)(sent->written - r->older.written) / span;
    if (span > secs(sent->at - r->older.left) + CUT_GROWTH) cut(r, radio, drained);
    float left = (float)(written - sent->written) / higher(drained, LEAST_RATE) - (secs(now - sent->at) - queue);
    r->paused_until = now + us(between(left - QUEUE_LIMIT / 2, 0, SILENCE / 2));
}

void rate_reported(rate *r, const mavsec_radio *radio, unsigned percent_free, usec now) {
    float held = (float)radio->buffer * (float)(100 - fewer(percent_free, 100)) / 100;
    if (held / r->value < QUEUE_LIMIT + radio->latency && percent_free > 30) return;
    cut(r, radio, r->value * BUSY);
    r->paused_until = now + us(lower(held / r->value, SILENCE / 2));
}
