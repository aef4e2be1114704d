#include "meter.h"

#define STEP 500000

static size_t oldest(const meter *m) { return m->ticks < COUNT(m->past) ? 0 : m->ticks % COUNT(m->past); }

static float growth(const meter *m, mavsec_counter what) {
    return (float)((uint32_t)m->totals[what] - m->past[oldest(m)].counts[what]);
}

usec meter_tick(meter *m, usec now) {
    usec due = m->ticks ? m->past[(m->ticks - 1) % COUNT(m->past)].at + STEP : now;
    if (now < due) return due;
    size_t place = m->ticks++ % COUNT(m->past);
    m->past[place].at = now;
    for (size_t i = 0; i < MAVSEC_COUNTERS; i++) m->past[place].counts[i] = (uint32_t)m->totals[i];
    return now + STEP;
}

float meter_lately(const meter *m, mavsec_counter what, usec now) {
    return growth(m, what) / secs(later(now - m->past[oldest(m)].at, STEP));
}

float meter_ratio(const meter *m, mavsec_counter part, mavsec_counter whole, float otherwise) {
    return growth(m, whole) > 0 ? growth(m, part) / growth(m, whole) : otherwise;
}

void meter_cost(meter *m, uint32_t id, size_t size, uint32_t bits) {
    for (size_t i = 0; i < MAVSEC_MAX_COSTS; i++) {
        mavsec_cost *cost = &m->costs[(id + i) % MAVSEC_MAX_COSTS];
        if (cost->frames && cost->id != id) continue;
        *cost = (mavsec_cost){cost->frame_bytes + size, cost->coded_bits + bits, id, cost->frames + 1};
        return;
    }
}
