/* The codec's side of codec_prior.py: runs a model under a prior that can be changed, and records what it met. */
#include <stdlib.h>
#include <string.h>

#include "linear.h"
#include "model.h"
#include "prior.h"

#define SEEN_BITS 19
#define FIRST_USES 4
#define FIRST_CHANGES 2

/* Each record is a row of 32-bit numbers. */
enum { USE_COLUMNS = 4, CHANGE_COLUMNS = 1 + PREDICTORS, MOST_ROWS = 1 << 20 };

prior mvc_prior;
const int sizes[] = {WEIGHTS, PRIOR_BUCKETS, PRIOR_WAYS, PRIOR_FIELDS, PREDICTORS, MOST_ROWS};
uint32_t uses[MOST_ROWS][USE_COLUMNS];       /* a counter's key, its earlier uses, the mixed chance, the answer */
uint32_t changes[MOST_ROWS][CHANGE_COLUMNS]; /* a field's place, then the logarithm of each predictor's error */
int use_count, change_count;

static bool recording;
static struct { uint32_t key, uses; } seen[1 << SEEN_BITS];

void mvc_observe(uint32_t key, int chance, bool answer) {
    if (!recording) return;
    uint32_t at = key >> (32 - SEEN_BITS);
    while (seen[at].uses && seen[at].key != key) at = (at + 1) % (1 << SEEN_BITS);
    if (seen[at].uses == FIRST_USES || use_count == 1 << (SEEN_BITS - 1)) return;
    seen[at].key = key;
    memcpy(uses[use_count++], (uint32_t[]){key, seen[at].uses++, (uint32_t)chance, answer}, sizeof *uses);
}

void mvc_observe_change(uint32_t place, uint32_t earlier, const forecast *made, int64_t value) {
    if (!recording || earlier >= FIRST_CHANGES || change_count == MOST_ROWS) return;
    uint32_t *row = changes[change_count++];
    row[0] = place;
    for (int p = 0; p < PREDICTORS; p++) {
        int64_t error = magnitude(value - made->value[made->offered >> p & 1 ? p : BY_LAST]);
        row[1 + p] = (uint32_t)lg(error + WHOLE / 2);
    }
}

/* Trusts every context alike, and the hints together as much as the contexts. */
void first_weights(void) {
    int16_t *weight = mvc_prior.weights;
#define TOPIC_WEIGHTS(name, variants, hints, contexts)             \
    for (int i = 0; i < (variants)*SET_SIZE(hints, contexts); i++) \
        *weight++ = (int16_t)(i % SET_SIZE(hints, contexts) ? (5 << WEIGHT_BITS) / 4 / ((hints) + (contexts)) : 0);
    EACH_TOPIC(TOPIC_WEIGHTS)
}

/* Codes frames that lie end to end from a cold start, and leaves the weights that it ends with in the prior. */
void fly(const uint8_t *frames, size_t size, const mvc_label *labels, bool record) {
    const capacity *tables = &mvc_capacities[MVC_DOWNLINK][0];
    range_coder coder;
    model *m = calloc(1, mvc_model_start(NULL, tables, NULL));
    mvc_model_start(m, tables, &coder);
    mvc_range_encode(&coder, NULL, 0);
    if ((recording = record)) memset(seen, 0, sizeof seen);
    use_count = change_count = 0;
    for (size_t length; (length = mavlink_size(frames, size)); frames += length, size -= length) {
        uint8_t bytes[MAX_FRAME];
        mvc_label label = *labels++;
        if (mvc_handling(frames) == ORDINARY) mvc_code_frame(m, memcpy(bytes, frames, length), length, &label);
    }
    memcpy(mvc_prior.weights, m->mix.weights, sizeof mvc_prior.weights);
    free(m);
}

/* Writes the offset and size of each of a message's numbers, and returns how many there are. */
int numbers_of(uint8_t numbers[][2], uint32_t id) {
    field fields[MAX_PAYLOAD];
    int count = 0;
    for (int i = 0, all = mvc_layout_fields(fields, mvc_layout(id)); i < all; i++)
        if (fields[i].kind < TEXT) memcpy(numbers[count++], (uint8_t[]){fields[i].offset, fields[i].size}, 2);
    return count;
}
