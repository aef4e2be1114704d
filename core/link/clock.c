#include "clock.h"

#define HEAD_START 60000000 /* so that a frame from before the session has a stamp too */
#define ALIKE 0.25f         /* by this share, round trips may differ and still be those of one steady path */
#define STEADY 2

static uint32_t milliseconds(const peer_clock *c, usec now) { return (uint32_t)((now - c->zero) / 1000); }
static float signed_seconds(uint32_t span) { return (float)(int32_t)span / 1000; }

static float drift(const peer_clock *c, usec now) {
    float since = secs(now - c->lead_at);
    return lower(since * CLOCK_SLEW, MOST_SLEWED + since * CLOCK_DRIFT);
}

void clock_start(peer_clock *c, bool initiator, usec now) {
    uint32_t keyed = initiator ? HEAD_START / 1000 : 0;
    *c = (peer_clock){.zero = now - HEAD_START, .theirs = keyed, .theirs_came = keyed + initiator, .lead_at = LONG_AGO};
}

uint8_t *clock_put(uint8_t *out, const peer_clock *c, usec now) {
    return put(put(put(out, milliseconds(c, now), 4), c->theirs, 4), c->theirs_came, 4);
}

void clock_take(peer_clock *c, reader *in, usec now) {
    uint32_t sent = take(in, 4), ours = take(in, 4), came = take(in, 4), here = milliseconds(c, now);
    if (in->failed) return;
    c->theirs = sent;
    c->theirs_came = here + 1;
    if (!came) return;
    float round_trip = higher(signed_seconds(here - ours - (sent - came)), 0.001f);
    if (round_trip < c->least_round_trip * (1 - ALIKE)) c->alike = 0;
    if (round_trip < c->least_round_trip * (1 + ALIKE) && c->alike < STEADY) c->alike++;
    if (c->least_round_trip <= 0 || round_trip < c->least_round_trip) c->least_round_trip = round_trip;
    /* Times from the future mean that our clock has stood still, as a laptop's does in its sleep. */
    bool broken = c->lead_at == LONG_AGO || signed_seconds(here - sent - c->lead) < -drift(c, now) - MOST_SLEWED;
    usec asked_at = now - us(higher(signed_seconds(here - ours), 0)); /* the clocks have drifted since then */
    if (broken || signed_seconds(ours - came - c->lead) > -CLOCK_SLEW * secs(asked_at - c->lead_at)) {
        c->lead = ours - came;
        c->lead_at = asked_at;
    }
}

bool clock_in_time(const peer_clock *c, uint32_t stamp, float lifetime, float round_trip, usec now) {
    if (c->lead_at == LONG_AGO) return false;
    /* Packets that were held up as the session began look like a slow path too, so reports and acks must agree. */
    round_trip = c->alike < STEADY ? 0 : lower(round_trip, c->least_round_trip);
    float way_back = between(round_trip + LEEWAY - lifetime, 0, lower(round_trip / 2, LONGEST_WAY_BACK));
    float age = signed_seconds(milliseconds(c, now) + 1 - stamp * (STAMP_TICK / 1000) - c->lead) + drift(c, now);
    return age - way_back <= lifetime;
}
