#include "grid.h"

#include "linear.h"

#define PLACES 5
#define WINDOW 16 /* changes after which a value off the grid starts to be forgotten */

static int64_t decimal_step(int places) {
    static const int64_t TENS[PLACES] = {1, 10, 100, 1000, 10000};
    return nearest(power(FLOAT_POINT), TENS[places]);
}

static int64_t common_divisor(int64_t a, int64_t b) {
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

grid mvc_grid(const channel *c, int64_t grain) {
    grid found = {c->grid.step, false};
    if (c->point == FLOAT_POINT && c->grid.places < PLACES && decimal_step(c->grid.places) > found.step)
        found = (grid){decimal_step(c->grid.places), true};
    uint32_t evidence = found.decimal || found.step > 64 * grain ? 1 : 4;
    if (c->changes < evidence || found.step <= grain * (found.decimal ? 4 : 1) || found.step > LIMIT / 4)
        found.step = 0;
    return found;
}

int32_t mvc_grid_slip(uint32_t bits, int64_t value, int64_t step) {
    return (int32_t)(bits - to_float(nearest(value, step) * step));
}

static int places_of(uint32_t bits, int64_t value) {
    int places = 0;
    while (places < PLACES && magnitude(mvc_grid_slip(bits, value, decimal_step(places))) > MAX_SLIP) places++;
    return places;
}

static void widen(spacing *seen, spacing next, bool floats) {
    if (!floats)
        seen->step = seen->step == WHOLE ? WHOLE : common_divisor(seen->step, next.step);
    else if (next.step && (!seen->step || next.step < seen->step))
        seen->step = next.step;
    seen->places = greater(seen->places, next.places);
}

void mvc_grid_learn(channel *c, uint64_t bits, int64_t value) {
    bool floats = c->point == FLOAT_POINT;
    spacing next = {floats ? value & -value : magnitude(value - c->past[0]), 0};
    if (floats && value) next.places = c->next_grid.places == PLACES ? PLACES : places_of((uint32_t)bits, value);
    widen(&c->grid, next, floats);
    widen(&c->next_grid, next, floats);
    if (c->changes % WINDOW == WINDOW - 1) {
        c->grid = c->next_grid;
        c->next_grid = (spacing){0};
    }
}
