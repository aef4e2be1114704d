/* What a model knows before its first frame. tools/codec_prior.py learns it from simulated flights, and writes prior.c.
 * It is read where it lies, so a fresh model copies only the weights. */
#ifndef MVC_PRIOR_H
#define MVC_PRIOR_H

#include "channel.h"

#define PRIOR_BUCKETS 1024
#define PRIOR_WAYS 4
#define PRIOR_FIELDS 640

/* A field of a message. */
typedef struct {
    uint32_t place;  /* the message's id, then the field's offset in the low byte */
    uint32_t likely; /* its value in a first frame, or the low half of that */
    outlook first;
} field_prior;

typedef struct {
    int16_t weights[WEIGHTS];
    /* By the top bits of a counter's key: its low 16 bits, then a count in 4 bits and a chance in 12. */
    uint32_t counters[PRIOR_BUCKETS][PRIOR_WAYS];
    uint32_t field_count;
    field_prior fields[PRIOR_FIELDS]; /* in order of place */
} prior;

#ifdef MVC_TRAINING
extern prior mvc_prior;
void mvc_observe(uint32_t key, int chance, bool answer);
void mvc_observe_change(uint32_t place, uint32_t changes, const forecast *made, int64_t value);
#else
extern const prior mvc_prior;
#define mvc_observe(key, chance, answer) ((void)0)
#define mvc_observe_change(place, changes, made, value) ((void)0)
#endif

/* The first field at or after this place. */
static inline const field_prior *prior_from(uint32_t place) {
    const field_prior *found = mvc_prior.fields;
    for (uint32_t count = mvc_prior.field_count + 1; count > 1; count -= count / 2)
        if (found[count / 2 - 1].place < place) found += count / 2;
    return found;
}

static inline bool prior_holds(const field_prior *at) { return at < mvc_prior.fields + mvc_prior.field_count; }

#endif
