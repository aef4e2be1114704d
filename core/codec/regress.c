#include "regress.h"

#define SAMPLE_BITS 11  /* with MEMORY, keeps a moment below 2^31 */
#define MEMORY 6        /* a sample's weight falls by 1/2^MEMORY with each later one */
#define RIDGE (1 << 16) /* pulls the weights towards zero while there are few samples */
#define MAX_WEIGHT (8 << 16)

/* The moments are symmetric, so only a triangle is kept. The target is its last row. */
static int moment_of(int i, int j) { return i < j ? j * (j + 1) / 2 + i : i * (i + 1) / 2 + j; }

static int64_t largest(const int64_t feature[FEATURES]) {
    int64_t bits = 0;
    for (int i = 0; i < FEATURES; i++) bits |= magnitude(feature[i]);
    return bits;
}

int64_t mvc_regress_predict(const regression *r, const int64_t feature[FEATURES]) {
    int dropped = greater(top_bit(largest(feature)) - 30, 0);
    int64_t sum = 0;
    for (int i = 0; i < FEATURES; i++) sum += (int64_t)(int32_t)(feature[i] >> dropped) * r->weight[i];
    return shifted(sum, dropped - 16);
}

/* One Gauss-Seidel sweep over the normal equations, from the weights so far. */
static void sweep(regression *r) {
    for (int i = 0; i < FEATURES; i++) {
        int32_t own = r->moment[moment_of(i, i)];
        if (!own) continue;
        int32_t damping = (own >> 10) + RIDGE;
        int64_t rest = (int64_t)r->moment[moment_of(FEATURES, i)] * 65536 - (int64_t)damping * r->weight[i];
        for (int j = 0; j < FEATURES; j++) rest -= (int64_t)r->moment[moment_of(i, j)] * r->weight[j];
        int dropped = top_bit32((uint32_t)(own + damping)) - 10; /* so that 32 bits can divide */
        int32_t step = (int32_t)clamp(rest >> dropped, INT32_MAX / 2) / ((own + damping) >> dropped);
        r->weight[i] = within(r->weight[i] + step, -MAX_WEIGHT, MAX_WEIGHT);
    }
}

void mvc_regress_learn(regression *r, const int64_t feature[FEATURES], int64_t target, int usual) {
    /* Each sample is scaled by its own size, so that a wild one counts no more than any other. */
    int excess = greater(top_bit(largest(feature) | magnitude(target)), usual / OCTAVE + 1) + 1 - SAMPLE_BITS;
    int32_t x[FEATURES + 1], *moment = r->moment;
    for (int i = 0; i <= FEATURES; i++) {
        int64_t sample = i < FEATURES ? feature[i] : target;
        x[i] = excess > 0 ? (int32_t)((sample + power(excess - 1)) >> excess) : (int32_t)sample * (1 << -excess);
        for (int j = 0; j <= i && j < FEATURES; j++, moment++) *moment += x[i] * x[j] - (*moment >> MEMORY);
    }
    sweep(r);
}

void mvc_regress_forget(regression *r, int feature) {
    for (int i = 0; i <= FEATURES; i++) r->moment[moment_of(i, feature)] = 0;
    r->weight[feature] = 0;
}
