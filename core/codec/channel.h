/* A channel is the history of one numeric field that has changed, and predicts its next value.
 * Values are fixed point (see linear.h), and a channel sees only those that differ from the one before. */
#ifndef MVC_CHANNEL_H
#define MVC_CHANNEL_H

#include "layout.h"
#include "mixer.h"
#include "regress.h"

#define MAX_CHANNELS 256 /* number 0 stands for none, and always reads zero */
#define PAST 8
#define LEANS 10
#define EXACT_GUESSES 6

typedef enum {
    BY_LAST,
    BY_MEAN,
    BY_STEP,          /* the last step again */
    BY_DRIFT,         /* the mean step */
    BY_SOURCE_STEP,   /* the step that the source made */
    BY_SOURCE_OFFSET, /* the usual distance from the source */
    BY_SOURCE,
    BY_GUIDE_STEP,
    BY_GUIDE,
    BY_SAME_MOMENT,
    BY_REGRESSION,
    PREDICTORS
} predictor;

/* Another channel that moves with this one. */
typedef struct {
    int64_t anchor; /* its value at our last change */
    int64_t offset; /* our usual distance from it, less the distance then */
    ratio gain;
    uint16_t wait; /* our changes until the next search for it */
    uint8_t channel;
} source;

/* The spacing that the recent values have kept to. */
typedef struct {
    uint32_t step;  /* integers: the divisor common to their changes; floats: one more than the lowest bit set in any */
    uint8_t places; /* floats: the decimal places that they need */
} spacing;

typedef struct {
    int64_t past[PAST]; /* the newest first */
    int64_t mean, drift;
    int64_t guided; /* the guide's value at the last change */
    source source;
    uint32_t owner; /* a hash of the stream and the field, and a context; 0 if free */
    uint32_t changes;
    uint32_t history; /* a bit for each frame, the newest lowest: whether the field changed */
    uint32_t time;    /* by the sender's clock: of the last change, and from the one before */
    int32_t interval;
    spacing grid, next_grid;
    regression regression;
    uint16_t used; /* the model's tick */
    streak changing, fitting;
    int16_t step_size, error_size; /* logarithms of the usual change and of the recent error */
    int16_t cost[PREDICTORS];      /* the mean logarithm of each predictor's error */
    uint16_t exact_history[EXACT_GUESSES];
    uint8_t point; /* the fraction bits of its values */
    uint8_t grid_history;
    uint8_t recurrence; /* a history of whether a value, or a step, was one of the last few */
    uint8_t same_moments;
    bool missed_below;
    int8_t lean[LEANS];
} channel;

/* From the top: a step's mantissa in 18 bits and its exponent in 6, and the channel that made it in 8. */
typedef uint32_t change;

typedef struct {
    int64_t xy, xx;
    uint32_t moved; /* signed, but it may wrap */
    int8_t scale;
    uint8_t interval; /* the last one in which it moved, from 1; 0 if in none */
} correlation;

typedef struct {
    channel *channel;
    correlation *scratch; /* for each channel, and all zeros between searches */
    change *journal;      /* the latest changes of all channels */
    uint32_t written;
    uint16_t count, journal_size;
    uint8_t hand; /* where the search for a channel to reuse goes on */
} channels;

/* What the meaning of a field says of its next value. */
typedef struct {
    bool given;
    bool same_moment; /* it comes of a report with the same time, so its errors are of another kind */
    int64_t value;
    int64_t trend; /* a correction, of which some share applies */
} guide;

typedef struct {
    int64_t value[PREDICTORS], feature[FEATURES];
    uint32_t clock;
    uint32_t offered; /* a bit for each predictor that has a value */
    predictor best, second;
    int recent; /* the logarithm of the best one's recent error */
} forecast;

/* What to expect of a field's first change. */
typedef struct {
    uint8_t error; /* its logarithm, in quarter octaves; 0 if nothing is known */
    uint8_t predictor;
} outlook;

/* The channel in `slot` if it is still the owner's, or NULL. A slot may hold anything once a field is read anew. */
static inline channel *find_channel(channels *all, uint8_t slot, uint32_t owner) {
    return slot && slot < all->count && all->channel[slot].owner == owner ? &all->channel[slot] : NULL;
}

/* Starts a channel for a field whose bits were `before`, perhaps at the cost of an idle one, and returns its slot. */
uint8_t mvc_channel_open(channels *all, uint32_t owner, outlook first, field f, uint64_t before, uint32_t tick);

void mvc_forecast(forecast *out, const channels *all, const channel *c, guide advice, uint32_t clock);

/* `grain` is the distance between neighbouring values of the field. */
void mvc_channel_learn(channels *all, channel *c, const forecast *made, int64_t value, int64_t grain);

/* Searches for a better source. Call it straight after learning. */
void mvc_find_source(channels *all, channel *c);

#endif
