#include "regress.h"

#define SAMPLE_BITS 11  /* with MEMORY, keeps a moment below 2^31 */
#define MEMORY 6        /* a sample's weight falls by 1/2^MEMORY with each later one */
#define RIDGE (1 << 16) /* pulls the weights towards zero while there are few samples */
#define MAX_WEIGHT (8 << 16)

static int64_t largest(const int64_t feature[FEATURES]) {
    int64_t bits = 0;
    for (int i = 0; i < FEATURES; i++) bits |= magnitude(feature[i]);
    return bits;
}

int64_t mvc_regress_predict(const regression *r, const int64_t feature[FEATURES]) {
    int dropped = greater(top_bit(largest(feature)) - 30, 0);
    int64_t sum = 0;
    for (int i = 0; i < FEATURES; i++) sum += (feature[i] >> dropped) * r->weight[i];
    return shifted(sum, dropped - 16);
}

/* One Gauss-Seidel sweep over the normal equations, from the weights so far. */
static void sweep(regression *r) {
    for (int i = 0; i < FEATURES; i++) {
        const int32_t *row = r->moment[i];
        if (!row[i]) continue;
        int64_t rest = (int64_t)row[FEATURES] * 65536;
        for (int j = 0; j < FEATURES; j++) rest -= j == i ? 0 : (int64_t)row[j] * r->weight[j];
        r->weight[i] = (int32_t)clamp(rest / ((int64_t)row[i] + (row[i] >> 10) + RIDGE), MAX_WEIGHT);
    }
}

void mvc_regress_learn(regression *r, const int64_t feature[FEATURES], int64_t target, int usual) {
    /* Each sample is scaled by its own size, so that a wild one counts no more than any other. */
    int top = greater(top_bit(largest(feature) | magnitude(target)), usual / OCTAVE + 1);
    int32_t x[FEATURES + 1];
    for (int i = 0; i <= FEATURES; i++)
        x[i] = (int32_t)shifted(i < FEATURES ? feature[i] : target, SAMPLE_BITS - 1 - top);
    for (int i = 0; i < FEATURES; i++)
        for (int j = 0; j <= FEATURES; j++) r->moment[i][j] += x[i] * x[j] - (r->moment[i][j] >> MEMORY);
    sweep(r);
    sweep(r);
}

void mvc_regress_forget(regression *r, int feature) {
    for (int i = 0; i < FEATURES; i++) r->moment[i][feature] = r->moment[feature][i] = 0;
    r->moment[feature][FEATURES] = r->weight[feature] = 0;
}
