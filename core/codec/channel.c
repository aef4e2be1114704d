#include "channel.h"

#include <string.h>

#include "linear.h"

#define PROBES 32
#define PATIENCE 16 /* ticks */
#define REGRESSION_BONUS 16
#define COST_SPAN 16
#define YOUTH 24     /* changes */
#define FIRST_WAIT 4 /* changes before the first search for a source */

#define OWN_PREDICTORS (1u << BY_LAST | 1u << BY_MEAN | 1u << BY_STEP | 1u << BY_DRIFT | 1u << BY_REGRESSION)
#define SOURCE_PREDICTORS (1u << BY_SOURCE_STEP | 1u << BY_SOURCE_OFFSET | 1u << BY_SOURCE)
#define GUIDE_PREDICTORS (1u << BY_GUIDE_STEP | 1u << BY_GUIDE)

/* The first free one of the next few channels, or else the one unused for longest against what it has learned. So when
 * too many fields change, some keep their channels and the rest take turns. */
static uint8_t claim(channels *all, uint32_t tick) {
    uint8_t victim = 0;
    uint32_t idlest = 0;
    for (int i = 0; i < PROBES; i++) {
        all->hand = (uint8_t)(all->hand + 1 < all->count ? all->hand + 1 : 1);
        const channel *c = &all->channel[all->hand];
        if (!c->owner) return all->hand;
        uint32_t age = (uint16_t)(tick - c->used), idleness = (age + PATIENCE) << (c->changes < 2 ? 4 : c->changes < 8);
        if (idleness > idlest) {
            idlest = idleness;
            victim = all->hand;
        }
    }
    return victim;
}

static int64_t first_error(field f, int64_t value) {
    if (f.kind == FLOAT) return value ? magnitude(value) / 64 : power(FLOAT_POINT) / 16;
    return WHOLE * (f.kind == MILLISECONDS ? 250 : f.kind == MICROSECONDS ? 250000 : 4);
}

uint8_t mvc_channel_open(channels *all, uint32_t owner, outlook first, field f, uint64_t before, uint32_t tick) {
    uint8_t slot = claim(all, tick);
    channel *c = &all->channel[slot];
    int64_t last;
    to_linear(&last, before, f);
    *c = (channel){.owner = owner, .history = 1, .past = {last, last}, .mean = last, .guided = last};
    c->point = f.kind == FLOAT ? FLOAT_POINT : INTEGER_POINT;
    c->source.wait = FIRST_WAIT;
    c->error_size = (int16_t)(first.error ? lesser(first.error * OCTAVE / 4, 59 * OCTAVE) : lg(first_error(f, last)));
    for (int p = 0; p < PREDICTORS; p++) c->cost[p] = (int16_t)(c->error_size + 2 * REGRESSION_BONUS);
    c->cost[first.predictor] = c->error_size;
    return slot;
}

static int64_t bounded(int64_t x) { return clamp(x, LIMIT); }

/* The last step, stretched to the time that has passed since. */
static int64_t timed_step(const channel *c, uint32_t clock) {
    int64_t step = bounded(c->past[0] - c->past[1]);
    int32_t interval = (int32_t)(clock - c->time);
    if (interval == c->interval || c->interval <= 0 || interval <= 0) return step;
    if (interval / 8 > c->interval || c->interval / 8 > interval) return step;
    return scaled(step, quotient(interval, c->interval));
}

static void rank(forecast *out, const channel *c) {
    out->best = out->second = BY_LAST;
    int best = INT32_MAX, second = INT32_MAX;
    for (predictor p = 0; p < PREDICTORS; p++) {
        int cost = c->cost[p] - (p == BY_REGRESSION ? REGRESSION_BONUS : 0);
        if (cost >= second || !(out->offered >> p & 1)) continue;
        if (cost < best) {
            out->second = out->best;
            second = best;
            out->best = p;
            best = cost;
        } else {
            out->second = p;
            second = cost;
        }
    }
}

void mvc_forecast(forecast *out, const channels *all, const channel *c, guide advice, uint32_t clock) {
    int64_t last = c->past[0], reading = all->channel[c->source.channel].past[0];
    int64_t *value = out->value, *feature = out->feature;

    feature[OF_STEP] = timed_step(c, clock);
    feature[OF_BEND] = c->changes < 2 ? 0 : bounded(last - 2 * c->past[1] + c->past[2]);
    feature[OF_MEAN] = bounded(c->mean - last);
    feature[OF_SOURCE] = c->source.channel ? scaled(reading - c->source.anchor, c->source.gain) : 0;
    feature[OF_GUIDE] = advice.given ? bounded(advice.value - (c->point == FLOAT_POINT ? last : c->guided)) : 0;
    feature[OF_TREND] = advice.trend;

    value[BY_LAST] = last;
    value[BY_MEAN] = c->mean;
    value[BY_STEP] = bounded(last + feature[OF_STEP]);
    value[BY_DRIFT] = bounded(last + c->drift);
    value[BY_SOURCE_STEP] = bounded(last + feature[OF_SOURCE]);
    value[BY_SOURCE_OFFSET] = bounded(value[BY_SOURCE_STEP] + c->source.offset);
    value[BY_SOURCE] = c->source.channel ? scaled(reading, c->source.gain) : 0;
    value[BY_GUIDE_STEP] = bounded(last + advice.value - c->guided);
    value[BY_GUIDE] = value[BY_SAME_MOMENT] = advice.value;
    value[BY_REGRESSION] = bounded(last + mvc_regress_predict(&c->regression, feature));
    out->clock = clock;
    out->offered = OWN_PREDICTORS | (c->source.channel ? SOURCE_PREDICTORS : 0) | (advice.given ? GUIDE_PREDICTORS : 0);
    out->offered |= (uint32_t)advice.same_moment << BY_SAME_MOMENT;
    rank(out, c);
    out->recent = out->best == BY_SAME_MOMENT ? c->cost[BY_SAME_MOMENT] : c->error_size;
}

/* Moves a running mean towards a sample: a true mean at first, later one over about COST_SPAN samples. */
static int16_t averaged(int mean, int sample, uint32_t samples) {
    return (int16_t)(mean + (samples < COST_SPAN ? (sample - mean) / ((int)samples + 1) : (sample - mean) / COST_SPAN));
}

/* About the logarithm of a sum, from those of its terms. */
static int lg_sum(int a, int b) {
    int closeness = greater(4 * OCTAVE - (a > b ? a - b : b - a), 0);
    return greater(a, b) + (closeness * closeness >> 12);
}

/* What is of little use so far gets only one sample in four, until that changes. */
static bool worth_learning(const channel *c, predictor p, int rival) {
    return c->cost[p] < rival || c->changes < YOUTH || c->changes % 4 == 0;
}

static int error_of(int64_t value, int64_t predicted, int64_t grain) {
    return lesser(lg(magnitude(value - predicted) + grain / 8 + 1), 60 * OCTAVE);
}

/* A share of the usual error keeps one lucky hit from dragging a mean of logarithms down. */
static void learn_errors(channel *c, const forecast *made, int64_t value, int64_t grain) {
    if (made->offered >> BY_SAME_MOMENT & 1) {
        int16_t *cost = &c->cost[BY_SAME_MOMENT];
        int error = error_of(value, made->value[BY_SAME_MOMENT], grain);
        *cost = averaged(*cost, lg_sum(error, *cost - 8 * OCTAVE), c->same_moments);
        if (c->same_moments < COST_SPAN) c->same_moments++;
        if (made->best == BY_SAME_MOMENT) return;
    }
    /* The first error says nothing about a predictor that needs a step, so the second replaces it. */
    uint32_t errors = c->changes ? c->changes - 1 : 0;
    int rival = c->cost[made->best] + 3 * OCTAVE / 2;
    for (predictor p = 0; p < PREDICTORS; p++) {
        if (!(made->offered >> p & 1) || p == BY_SAME_MOMENT || !worth_learning(c, p, rival)) continue;
        int error = error_of(value, made->value[p], grain);
        if (p == made->best) c->error_size = (int16_t)(errors ? lg_sum(c->error_size, error) - OCTAVE : error);
        c->cost[p] = averaged(c->cost[p], errors ? lg_sum(error, c->cost[p] - 4 * OCTAVE) : error, errors);
    }
}

static bool recurs(const channel *c, int64_t value) {
    uint32_t fresh = (uint32_t)(value ^ value >> 32), step = (uint32_t)(value - c->past[0]);
    for (int i = 1; i < PAST; i++)
        if (fresh == (uint32_t)(c->past[i] ^ c->past[i] >> 32) || step == (uint32_t)(c->past[i - 1] - c->past[i]))
            return true;
    return false;
}

static void write_journal(channels *all, const channel *c, int64_t step) {
    int exponent = greater(top_bit(magnitude(step)) - 15, 0);
    uint32_t mantissa = (uint32_t)((step + power(exponent) / 2) >> exponent);
    all->journal[all->written++ & (all->journal_size - 1u)] =
        mantissa << 14 | (uint32_t)exponent << 8 | (uint32_t)(c - all->channel);
}

void mvc_channel_learn(channels *all, channel *c, const forecast *made, int64_t value, int64_t grain) {
    int64_t step = bounded(value - c->past[0]);
    write_journal(all, c, step);
    learn_errors(c, made, value, grain);
    c->step_size = averaged(c->step_size, lg(magnitude(step)), c->changes);
    if (made->best != BY_SAME_MOMENT && worth_learning(c, BY_REGRESSION, c->cost[made->best] + REGRESSION_BONUS))
        mvc_regress_learn(&c->regression, made->feature, step, c->step_size);

    c->recurrence = (uint8_t)(c->recurrence << 1 | recurs(c, value));
    c->mean += (value - c->mean) >> (c->changes < 2 ? 1 : 2);
    c->drift += (step - c->drift) >> (c->changes < 2 ? c->changes : 2);
    c->source.anchor = all->channel[c->source.channel].past[0];
    c->source.offset = bounded(c->source.offset - (value - made->value[BY_SOURCE_STEP]));
    c->source.offset -= (c->source.offset >> 3) + (c->source.offset >> 5);
    if (c->source.wait) c->source.wait--;
    c->guided = made->value[BY_GUIDE];
    c->interval = (int32_t)(made->clock - c->time);
    c->time = made->clock;
    for (int i = PAST - 1; i > 0; i--) c->past[i] = c->past[i - 1];
    c->past[0] = value;
    c->changes++;
}
