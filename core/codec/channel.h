/* A channel is the history of one numeric field that has changed, and predicts its next value.
 * Values are fixed point (see linear.h), and a channel sees only those that differ from the one before. */
#ifndef MVC_CHANNEL_H
#define MVC_CHANNEL_H

#include "layout.h"
#include "regress.h"

#define CHANNELS 1024 /* number 0 stands for none, and always reads zero */
#define PAST 16
#define JOURNAL 2048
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
    BY_REGRESSION,
    PREDICTORS
} predictor;

/* Another channel that moves with this one. */
typedef struct {
    uint16_t channel;
    ratio gain;
    int64_t anchor;    /* its value at our last change */
    int64_t offset;    /* our usual distance from it, less the distance then */
    uint32_t searched; /* our count of changes at the last search for it */
} source;

/* The spacing that the recent values have kept to. */
typedef struct {
    int64_t step; /* integers: the divisor common to their changes; floats: the lowest bit set in any */
    int places;   /* floats: the decimal places that they need */
} spacing;

typedef struct {
    uint32_t owner; /* a hash of the stream and the field, and a context; 0 if free */
    uint32_t used;  /* the model's tick */
    uint32_t changes;
    uint32_t history; /* a bit for each frame, the newest lowest: whether the field changed */
    uint8_t point;    /* the fraction bits of its values */
    uint8_t grid_history;
    uint16_t exact_history[EXACT_GUESSES];
    int64_t past[PAST]; /* the newest first */
    int64_t mean, drift;
    int64_t time, interval;    /* by the sender's clock: of the last change, and from the one before */
    int64_t guided;            /* the guide's value at the last change */
    int step_size, error_size; /* logarithms of the usual change and of the recent error */
    int cost[PREDICTORS];      /* the mean logarithm of each predictor's error */
    source source;
    spacing grid, next_grid;
    regression regression;
} channel;

typedef struct {
    int64_t step;
    uint16_t channel;
} change;

typedef struct {
    int64_t moved, xy, xx;
    int interval; /* the last one in which it moved, from 1; 0 if in none */
} correlation;

typedef struct {
    channel channel[CHANNELS];
    uint16_t hand; /* where the search for a channel to reuse goes on */
    uint32_t written;
    change journal[JOURNAL];       /* the latest changes of all channels */
    correlation scratch[CHANNELS]; /* all zeros between searches */
} channels;

/* What the meaning of a field says of its next value. */
typedef struct {
    bool given;
    int64_t value;
    int64_t trend; /* a correction, of which some share applies */
} guide;

typedef struct {
    int64_t value[PREDICTORS], feature[FEATURES];
    int64_t clock;
    predictor best, second;
} forecast;

/* The channel in `slot` if it is still the owner's, or NULL. */
static inline channel *find_channel(channels *all, uint16_t slot, uint32_t owner) {
    return slot && all->channel[slot].owner == owner ? &all->channel[slot] : NULL;
}

/* Starts a channel for a field whose bits were `before`, perhaps at the cost of an idle one, and returns its slot.
 * `clock` is the sender's time in microseconds, or 0. */
uint16_t mvc_channel_open(channels *all, uint32_t owner, field f, uint64_t before, uint32_t tick, int64_t clock);

void mvc_forecast(forecast *out, const channels *all, const channel *c, guide advice, int64_t clock);

/* `grain` is the distance between neighbouring values of the field. */
void mvc_channel_learn(channels *all, channel *c, const forecast *made, int64_t value, int64_t grain);

/* If a search for a better source is due, makes it and returns true. Call it straight after learning. */
bool mvc_find_source(channels *all, channel *c);

#endif
