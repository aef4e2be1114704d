#include "grid.h"

#include "linear.h"

#define PLACES 5
#define WINDOW 16 /* changes after which a value off the grid starts to be forgotten */

#define DECIMAL(tens) ((((int64_t)1 << FLOAT_POINT) + (tens) / 2) / (tens))

static const int64_t DECIMAL_STEP[PLACES] = {DECIMAL(1), DECIMAL(10), DECIMAL(100), DECIMAL(1000), DECIMAL(10000)};

static uint32_t common_divisor(uint32_t a, uint32_t b) {
    while (b) {
        uint32_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

grid mvc_grid(const channel *c, int64_t grain) {
    bool floats = c->point == FLOAT_POINT;
    grid found = {floats ? power((int)c->grid.step) / 2 : c->grid.step * WHOLE, false};
    if (floats && c->grid.places < PLACES && DECIMAL_STEP[c->grid.places] > found.step)
        found = (grid){DECIMAL_STEP[c->grid.places], true};
    uint32_t evidence = found.decimal || found.step > 64 * grain ? 1 : 4;
    if (c->changes < evidence || found.step <= grain * (found.decimal ? 4 : 1) || found.step > LIMIT / 4)
        found.step = 0;
    return found;
}

int32_t mvc_grid_slip(uint32_t bits, int64_t value, int64_t step) {
    return (int32_t)(bits - to_float(nearest(value, step) * step));
}

static uint8_t places_of(uint32_t bits, int64_t value) {
    uint8_t places = 0;
    while (places < PLACES && magnitude(mvc_grid_slip(bits, value, DECIMAL_STEP[places])) > MAX_SLIP) places++;
    return places;
}

static void widen(spacing *seen, spacing next, bool floats) {
    if (!floats)
        seen->step = seen->step == 1 ? 1 : common_divisor(seen->step, next.step);
    else if (next.step && (!seen->step || next.step < seen->step))
        seen->step = next.step;
    seen->places = (uint8_t)greater(seen->places, next.places);
}

void mvc_grid_learn(channel *c, uint64_t bits, int64_t value) {
    bool floats = c->point == FLOAT_POINT;
    int64_t step = magnitude(value - c->past[0]) >> INTEGER_POINT;
    spacing next = {floats ? 0 : step >> 32 ? 1 : (uint32_t)step, 0};
    if (floats && value) {
        next.step = (uint32_t)top_bit(value & -value) + 1;
        next.places = c->next_grid.places == PLACES ? PLACES : places_of((uint32_t)bits, value);
    }
    widen(&c->grid, next, floats);
    widen(&c->next_grid, next, floats);
    if (c->changes % WINDOW == WINDOW - 1) {
        c->grid = c->next_grid;
        c->next_grid = (spacing){0};
    }
}
