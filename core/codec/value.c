#include "value.h"

#include "grid.h"
#include "linear.h"
#include "residual.h"

enum { DETAIL_SLIP, DETAIL_TINY };

static bool code_on_grid(number *n, bool on_grid) {
    channel *c = n->channel;
    uint32_t shared = hash3(c->grid_history & 15, (uint32_t)lesser(top_bit(c->changes), 4), c->point);
    on_grid = mvc_ask_flag(n->mix, ASK_ON_GRID, 0, c->owner, shared, on_grid);
    c->grid_history = (uint8_t)(c->grid_history << 1 | on_grid);
    return on_grid;
}

uint64_t mvc_code_integer(number *n, bool last_known) {
    channel *c = n->channel;
    lattice row = {c->past[0], mvc_grid(c, WHOLE).step, last_known};
    if (!row.step || !code_on_grid(n, (n->value - row.origin) % row.step == 0)) row.step = WHOLE;
    int64_t cell = mvc_code_cell(n->mix, c, &n->made, row, n->stir, nearest(n->value - row.origin, row.step));
    return (uint64_t)((row.origin + cell * row.step) >> INTEGER_POINT);
}

static uint32_t code_detail(number *n, int variant, uint32_t context, int bits, uint32_t detail) {
    question q;
    pose(&q, ASK_DETAIL, variant);
    given(&q, hash(n->channel->owner, (uint32_t)variant));
    given(&q, (uint32_t)variant);
    given(&q, hash(context, (uint32_t)variant));
    return mvc_ask_symbol(n->mix, &q, bits, detail);
}

static bool code_float_on_grid(number *n, grid spaced) {
    int64_t cell = nearest(n->value, spaced.step);
    int32_t slip = mvc_grid_slip((uint32_t)n->bits, n->value, spaced.step);
    bool moved = cell != nearest(n->channel->past[0], spaced.step);
    if (!code_on_grid(n, moved && magnitude(slip) <= (spaced.decimal ? MAX_SLIP : 0))) return false;
    cell = mvc_code_cell(n->mix, n->channel, &n->made, (lattice){0, spaced.step, true}, n->stir, cell);
    uint32_t bits = to_float(cell * spaced.step);
    if (spaced.decimal) bits += code_detail(n, DETAIL_SLIP, bits, 3, (uint32_t)slip + MAX_SLIP) - MAX_SLIP;
    n->bits = bits;
    return true;
}

/* Codes the float's cell in a row whose step is a power of two, then the bits that the cell leaves open. */
static uint32_t code_float_freely(number *n) {
    int64_t expected = n->made.value[n->made.best];
    int shift = within(n->channel->cost[n->made.best] / OCTAVE - 5, top_bit(float_grain(expected)), 56);
    int64_t cells = magnitude(n->value) >> shift;
    lattice row = {power(shift) / 2, power(shift), false};
    int64_t cell = mvc_code_cell(n->mix, n->channel, &n->made, row, n->stir, n->bits & FLOAT_SIGN ? ~cells : cells);

    cells = cell < 0 ? ~cell : cell;
    uint32_t bits = to_float(cells << shift);
    int open = greater(MANTISSA_BITS - top_bit(cells), 0);
    if (!cells) {
        uint32_t ceiling = (uint32_t)(shift + UNIT_EXPONENT - MANTISSA_BITS - 1);
        uint32_t below = code_detail(n, DETAIL_TINY, ceiling, 8, ceiling - (uint32_t)exponent_of(n->bits));
        bits = ((ceiling - below) & 255) << MANTISSA_BITS;
        open = bits || mvc_range_bits(n->mix->coder, 1, (n->bits & ~FLOAT_SIGN) != 0) ? MANTISSA_BITS : 0;
    }
    return bits | (uint32_t)mvc_range_bits(n->mix->coder, open, n->bits) | (cell < 0 ? FLOAT_SIGN : 0);
}

/* Offers each of a few exact values that was right lately. Returns whether one was taken. */
static bool code_exact_float(number *n, const uint32_t guess[EXACT_GUESSES], uint64_t before) {
    const channel *c = n->channel;
    for (int i = 0; i < EXACT_GUESSES; i++) {
        bool needless = !c->exact_history[i] || guess[i] == before;
        for (int j = 0; j < i; j++) needless |= c->exact_history[j] && guess[j] == guess[i];
        uint32_t shared = hash(c->exact_history[i] & 3, (uint32_t)bits_set(c->exact_history[i]));
        if (!needless && mvc_ask_flag(n->mix, ASK_EXACT, i, c->owner, shared, n->bits == guess[i])) {
            n->bits = guess[i];
            return true;
        }
    }
    return false;
}

uint64_t mvc_code_float(number *n, uint64_t before) {
    channel *c = n->channel;
    const uint32_t guess[EXACT_GUESSES] = {
        to_float(n->made.value[BY_SOURCE]),
        to_float(n->made.value[BY_SOURCE_STEP]),
        0,
        to_float(c->past[1]),
        to_float(c->past[2]),
        to_float(c->past[3]),
    };
    int64_t reach = magnitude(n->made.value[n->made.best]) + antilg(c->cost[n->made.best]);
    grid spaced = mvc_grid(c, float_grain(reach));
    bool coded = spaced.step && code_float_on_grid(n, spaced);
    if (!coded && c->cost[n->made.best] > lg(float_grain(reach)) + 2 * OCTAVE)
        coded = code_exact_float(n, guess, before);
    if (!coded) n->bits = code_float_freely(n);
    for (int i = 0; i < EXACT_GUESSES; i++)
        c->exact_history[i] = (uint16_t)(c->exact_history[i] << 1 | (n->bits == guess[i]));
    return n->bits;
}
