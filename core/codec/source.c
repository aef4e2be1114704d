/* Finds a channel's source: the other channel whose changes, by the journal, best explain its own. */
#include "channel.h"

#define LONGEST_WAIT 256 /* changes between searches; until then, each wait is three times the changes so far */
#define MAX_INTERVALS 24
#define USUAL_BITS 18 /* a channel's usual step is scaled to this size */
#define SAMPLE_BITS 23
#define MAX_SAMPLE (1 << SAMPLE_BITS)
#define LOYALTY (OCTAVE / 4)        /* by which a new source must beat the present one */
#define LEAST_EVIDENCE (6 * OCTAVE) /* the bits that it must have saved over the intervals */
#define UNIT_TOLERANCE 40

/* The channels that moved between the target's changes, with their sums in `scratch`. */
typedef struct {
    uint8_t seen[MAX_CHANNELS];
    int count, intervals;
    int64_t yy;
} survey;

typedef struct {
    uint8_t channel;
    ratio gain;
    int left; /* the logarithm of the root of the squared errors that remain */
} match;

static int scale_of(const channel *c) { return USUAL_BITS - c->step_size / OCTAVE; }
static int lg_of(ratio k) { return lg(magnitude(k.mantissa)) - k.shift * OCTAVE; }

static int32_t sample_of(change entry, int scale) {
    int32_t mantissa = (int32_t)entry >> 14;
    int exponent = (int)(entry >> 8 & 63) + scale;
    if (exponent <= 0) return mantissa >> lesser(-exponent, 31);
    exponent = lesser(exponent, SAMPLE_BITS);
    return within(mantissa, -(MAX_SAMPLE >> exponent), MAX_SAMPLE >> exponent) * (1 << exponent);
}

/* Walks the journal backwards. Its newest entry is the target's, and each earlier one of those ends an interval. */
static void correlate(survey *out, channels *all, const channel *target) {
    uint8_t moving[MAX_CHANNELS], self = (uint8_t)(target - all->channel), interval = 0;
    int moving_count = 0;
    const change *journal = all->journal;
    correlation *scratch = all->scratch;
    uint32_t mask = all->journal_size - 1u, first = all->written > mask ? all->written - mask - 1 : 0;
    int32_t y = 0;
    out->count = 0;
    out->yy = 0;
    for (uint32_t at = all->written; at != first;) {
        change entry = journal[--at & mask];
        uint8_t other = (uint8_t)entry;
        correlation *sums = &scratch[other];
        if (other != self) {
            if (sums->interval != interval) {
                if (!sums->interval) {
                    out->seen[out->count++] = other;
                    sums->scale = (int8_t)scale_of(&all->channel[other]);
                }
                moving[moving_count++] = other;
                sums->interval = interval;
            }
            sums->moved += (uint32_t)sample_of(entry, sums->scale);
            continue;
        }
        while (moving_count) {
            sums = &scratch[moving[--moving_count]];
            int32_t x = within((int32_t)sums->moved, -MAX_SAMPLE, MAX_SAMPLE);
            sums->xy += (int64_t)x * y;
            sums->xx += (int64_t)x * x;
            sums->moved = 0;
        }
        out->yy += (int64_t)y * y;
        y = sample_of(entry, scale_of(target));
        if (++interval > MAX_INTERVALS) break;
    }
    out->intervals = interval - 1;
}

static match best_match(channels *all, const survey *done, uint8_t present) {
    match best = {0};
    int least = INT32_MAX;
    for (int i = 0; i < done->count; i++) {
        uint8_t other = done->seen[i];
        correlation sums = all->scratch[other];
        all->scratch[other] = (correlation){0};
        bool weak = 2 * lg(magnitude(sums.xy)) < lg(sums.xx) + lg(done->yy) - 2 * OCTAVE;
        if (!sums.xx || (weak && other != present)) continue;
        ratio gain = quotient(sums.xy, sums.xx);
        int left = lg(magnitude(done->yy - scaled(sums.xy, gain)) + (done->yy >> 27)) / 2;
        int score = left - (other == present ? LOYALTY : 0);
        if (score < least) {
            least = score;
            best = (match){other, gain, left};
        }
    }
    return best;
}

/* Fields that hold one quantity differ by a change of unit: a gain that is near one gets its exact value. */
static ratio snapped(ratio gain, int point) {
    /* The last two turn radians into degrees and centidegrees. */
    static const int64_t UNITS[][2] = {
        {1, 1}, {10, 1}, {100, 1}, {1000, 1}, {1000000, 1}, {10000000, 1}, {572957795, 10000000}, {572957795, 100000}};
    for (size_t i = 0; i < 2 * sizeof UNITS / sizeof *UNITS; i++) {
        ratio unit = quotient(UNITS[i / 2][i % 2], UNITS[i / 2][1 - i % 2]);
        unit.shift -= point;
        if (magnitude(lg_of(unit) - lg_of(gain)) <= UNIT_TOLERANCE)
            return (ratio){gain.mantissa < 0 ? -unit.mantissa : unit.mantissa, unit.shift};
    }
    return gain;
}

static bool alike(ratio a, ratio b) {
    return (a.mantissa < 0) == (b.mantissa < 0) && magnitude(lg_of(a) - lg_of(b)) < OCTAVE;
}

static void search(channels *all, channel *c) {
    survey done;
    correlate(&done, all, c);
    match found = best_match(all, &done, c->source.channel);
    if (!found.channel || done.intervals < 2) return;
    const channel *other = &all->channel[found.channel];
    found.gain.shift += scale_of(c) - scale_of(other);
    ratio gain = snapped(found.gain, c->point - other->point);
    if (found.channel == c->source.channel && alike(gain, c->source.gain)) {
        c->source.gain = gain;
        return;
    }
    if ((lg(done.yy) / 2 - found.left) * (done.intervals - 1) < LEAST_EVIDENCE) return;

    c->source = (source){.channel = found.channel, .gain = gain, .anchor = other->past[0]};
    mvc_regress_forget(&c->regression, OF_SOURCE);
    int error = found.left - lg(done.intervals) / 2 - scale_of(c) * OCTAVE;
    int cost = within(greater(error, c->cost[BY_LAST] - 8 * OCTAVE), 0, 59 * OCTAVE) + OCTAVE / 2;
    c->cost[BY_SOURCE_STEP] = c->cost[BY_SOURCE_OFFSET] = (int16_t)cost;
    c->cost[BY_SOURCE] = (int16_t)greater(cost - 1, lg(magnitude(c->past[0] - scaled(other->past[0], gain))));
}

void mvc_find_source(channels *all, channel *c) {
    search(all, c);
    c->source.wait = (uint16_t)(c->changes < LONGEST_WAIT / 3 ? 3 * c->changes : LONGEST_WAIT);
}
