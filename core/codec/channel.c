#include "channel.h"

#include <string.h>

#include "linear.h"

#define PROBES 8
#define REGRESSION_BONUS 16
#define COST_SPAN 8
#define MEAN_SPAN 4
#define OFFSET_SPAN 6

/* The first free one of the next few channels, or else the one unused for longest. */
static uint16_t claim(channels *all, uint32_t tick) {
    uint16_t oldest = 0;
    for (int i = 0; i < PROBES; i++) {
        all->hand = (uint16_t)(all->hand % (CHANNELS - 1) + 1);
        if (!all->channel[all->hand].owner) return all->hand;
        if (!oldest || tick - all->channel[all->hand].used > tick - all->channel[oldest].used) oldest = all->hand;
    }
    return oldest;
}

static int64_t first_error(field f, int64_t value) {
    if (f.kind == FLOAT) return value ? magnitude(value) / 64 : power(FLOAT_POINT) / 16;
    return WHOLE * (f.kind == MILLISECONDS ? 250 : f.kind == MICROSECONDS ? 250000 : 4);
}

uint16_t mvc_channel_open(channels *all, uint32_t owner, field f, uint64_t before, uint32_t tick, int64_t clock) {
    uint16_t slot = claim(all, tick);
    channel *c = &all->channel[slot];
    int64_t last;
    to_linear(&last, before, f);
    *c = (channel){.owner = owner, .history = 1, .past = {last, last}, .mean = last, .guided = last, .time = clock};
    c->point = f.kind == FLOAT ? FLOAT_POINT : INTEGER_POINT;
    c->error_size = lg(first_error(f, last));
    for (int p = 0; p < PREDICTORS; p++) c->cost[p] = c->error_size;
    return slot;
}

static int64_t bounded(int64_t x) { return clamp(x, LIMIT); }

/* The last step, stretched to the time that has passed since. */
static int64_t timed_step(const channel *c, int64_t clock) {
    int64_t step = bounded(c->past[0] - c->past[1]), interval = clock - c->time;
    if (c->interval <= 0 || interval <= 0 || interval / 8 > c->interval || c->interval / 8 > interval) return step;
    return scaled(step, quotient(interval, c->interval));
}

static void rank(forecast *out, const channel *c, bool guided) {
    out->best = out->second = BY_LAST;
    int best = INT32_MAX, second = INT32_MAX;
    for (predictor p = 0; p < PREDICTORS; p++) {
        if ((p >= BY_SOURCE_STEP && p <= BY_SOURCE && !c->source.channel) ||
            (p >= BY_GUIDE_STEP && p <= BY_GUIDE && !guided))
            continue;
        int cost = c->cost[p] - (p == BY_REGRESSION ? REGRESSION_BONUS : 0);
        if (cost < best) {
            out->second = out->best;
            second = best;
            out->best = p;
            best = cost;
        } else if (cost < second) {
            out->second = p;
            second = cost;
        }
    }
}

void mvc_forecast(forecast *out, const channels *all, const channel *c, guide advice, int64_t clock) {
    int64_t last = c->past[0], reading = all->channel[c->source.channel].past[0];
    int64_t *value = out->value, *feature = out->feature;

    feature[OF_STEP] = timed_step(c, clock);
    feature[OF_BEND] = c->changes < 2 ? 0 : bounded(last - 2 * c->past[1] + c->past[2]);
    feature[OF_MEAN] = bounded(c->mean - last);
    feature[OF_SOURCE] = scaled(reading - c->source.anchor, c->source.gain);
    feature[OF_GUIDE] = advice.given ? bounded(advice.value - (c->point == FLOAT_POINT ? last : c->guided)) : 0;
    feature[OF_TREND] = advice.trend;

    value[BY_LAST] = last;
    value[BY_MEAN] = c->mean;
    value[BY_STEP] = bounded(last + feature[OF_STEP]);
    value[BY_DRIFT] = bounded(last + c->drift);
    value[BY_SOURCE_STEP] = bounded(last + feature[OF_SOURCE]);
    value[BY_SOURCE_OFFSET] = bounded(value[BY_SOURCE_STEP] + c->source.offset);
    value[BY_SOURCE] = scaled(reading, c->source.gain);
    value[BY_GUIDE_STEP] = bounded(last + advice.value - c->guided);
    value[BY_GUIDE] = advice.value;
    value[BY_REGRESSION] = bounded(last + mvc_regress_predict(&c->regression, feature));
    out->clock = clock;
    rank(out, c, advice.given);
}

/* The divisor of a running mean: a true mean at first, later one over about `span` samples. */
static int span_after(uint32_t samples, int span) { return samples < (uint32_t)span ? (int)samples + 1 : span; }

static void learn_errors(channel *c, const forecast *made, int64_t value, int64_t grain) {
    /* The first error says nothing about a predictor that needs a step, so the second replaces it. */
    uint32_t errors = c->changes ? c->changes - 1 : 0;
    int64_t least = grain / 8 + 1;
    for (int p = 0; p < PREDICTORS; p++) {
        /* A share of the usual error keeps one lucky hit from dragging a mean of logarithms down. */
        int64_t error = magnitude(value - made->value[p]) + least + (errors ? antilg(c->cost[p]) / 16 : 0);
        c->cost[p] += (lg(error) - c->cost[p]) / span_after(errors, COST_SPAN);
    }
    int64_t error = magnitude(value - made->value[made->best]) + least;
    c->error_size = lg(errors ? (antilg(c->error_size) + error) / 2 : error);
}

void mvc_channel_learn(channels *all, channel *c, const forecast *made, int64_t value, int64_t grain) {
    int64_t step = bounded(value - c->past[0]);
    all->journal[all->written++ % JOURNAL] = (change){step, (uint16_t)(c - all->channel)};
    learn_errors(c, made, value, grain);
    c->step_size += (lg(magnitude(step)) - c->step_size) / span_after(c->changes, COST_SPAN);
    mvc_regress_learn(&c->regression, made->feature, step, c->step_size);

    int span = span_after(c->changes, MEAN_SPAN);
    c->mean += (value - c->mean) / (span + 1);
    c->drift += (step - c->drift) / span;
    c->source.anchor = all->channel[c->source.channel].past[0];
    c->source.offset = bounded(c->source.offset - (value - made->value[BY_SOURCE_STEP]));
    c->source.offset -= c->source.offset / OFFSET_SPAN;
    c->guided = made->value[BY_GUIDE];
    c->interval = made->clock - c->time;
    c->time = made->clock;
    memmove(c->past + 1, c->past, (PAST - 1) * sizeof *c->past);
    c->past[0] = value;
    c->changes++;
}
