/* What the link counts, and the same counts over the last few seconds. */
#ifndef LINK_METER_H
#define LINK_METER_H

#include "base.h"

typedef struct {
    uint64_t totals[MAVSEC_COUNTERS];
    struct {
        usec at;
        uint32_t counts[MAVSEC_COUNTERS];
    } past[6];
    uint32_t ticks;
    mavsec_cost costs[MAVSEC_MAX_COSTS];
} meter;

static inline void count(meter *m, mavsec_counter what, uint64_t amount) { m->totals[what] += amount; }

/* Returns when to call again. */
usec meter_tick(meter *m, usec now);

/* A count's growth in each second. */
float meter_lately(const meter *m, mavsec_counter what, usec now);

/* The growth of one count over that of another, or `otherwise` if that has not grown. */
float meter_ratio(const meter *m, mavsec_counter part, mavsec_counter whole, float otherwise);

void meter_cost(meter *m, uint32_t id, size_t size, uint32_t bits);

#endif
