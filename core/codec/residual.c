#include "residual.h"

#include "band.h"

#define CURVES 2
#define CROWDS 2
#define HALF (1 << 23) /* the mass on each side of a curve's centre */
#define NARROW 2       /* the top bit of a usual error, in cells, up to which each cell is worth knowing */

/* A bell with heavy tails, and its cumulative mass at the ends of the interval that is still open. */
typedef struct {
    int64_t centre;
    int size; /* the logarithm of its width */
    int32_t low, high;
    int32_t hole; /* the mass of the cell that is ruled out */
} curve;

/* The values that earlier experience suggests, of those still in the interval. */
typedef struct {
    int64_t at[PAST];
    int count;
} crowd;

typedef struct {
    mixer *mix;
    const channel *channel;
    lattice row;
    int64_t centre, wanted;
    int64_t hole;
    bool hole_open;
    int usual; /* the top bit of the usual distance from the centre, in cells */
    uint32_t own;
    curve curve[CURVES];
    crowd crowd[CROWDS];
} search;

typedef enum { SPLIT_SIGN, SPLIT_ZERO, SPLIT_FIRST, SPLIT_UP, SPLIT_DOWN, SPLIT_HALF, SPLIT_FINE, SPLITS } split_kind;

/* The mass below x, less HALF. Beyond z widths lies the share 1 / (1 + z/2 + z^2/4 + z^4/16) of a side. */
static int32_t mass_below(const curve *bell, int64_t x) {
    int size = lg(magnitude(x - bell->centre)) - bell->size;
    uint32_t tail;
    if (size < 4 * OCTAVE) {
        uint32_t z = antilg32(greater(size + 8 * OCTAVE, 0)), quarter = z * z >> 10;
        tail = ((uint32_t)HALF << 8) / (256 + z / 2 + quarter + (quarter * quarter >> 8));
    } else { /* further out, an error of each size in bits is about as likely as the next */
        tail = HALF / (1 + 8 + 64 + 4096) * OCTAVE / (uint32_t)(size - 3 * OCTAVE);
    }
    return x < bell->centre ? (int32_t)tail - HALF : HALF - (int32_t)tail;
}

static curve bell_at(int64_t centre, int size) { return (curve){centre, size, -HALF, HALF, 0}; }

static int32_t cell_mass(const curve *bell, int64_t centre, int64_t step) {
    return mass_below(bell, centre - step / 2 + step) - mass_below(bell, centre - step / 2);
}

static int odds(int32_t yes, int32_t no) { return lg32((uint32_t)greater(yes, 1)) - lg32((uint32_t)greater(no, 1)); }

int mvc_odds_of_change(const channel *c, const forecast *made, int64_t step) {
    curve bell = bell_at(made->value[made->best], c->cost[made->best] - OCTAVE / 2);
    int32_t same = cell_mass(&bell, c->past[0], step);
    return odds(2 * HALF - same, same);
}

static void thin(crowd *values, int64_t edge, bool above) {
    int kept = 0;
    for (int i = 0; i < values->count; i++) {
        values->at[kept] = values->at[i];
        kept += (values->at[i] >= edge) == above;
    }
    values->count = kept;
}

/* Codes whether the value lies beyond the first `cells` cells on one side of the centre, whose own cell is the first
 * of the upper side. */
static bool beyond(search *s, split_kind kind, bool down, int64_t cells) {
    int64_t first_above = down ? -cells : cells;
    int64_t edge = s->row.origin + (s->centre + first_above) * s->row.step - s->row.step / 2;
    int32_t mass[CURVES] = {0};
    bool hole_above = s->hole >= first_above;
    int sign = down ? -1 : 1;
    question q;

    pose(&q, ASK_CELL, (int)kind + SPLITS * (s->usual > NARROW));
    for (int i = 0; i < CROWDS; i++) {
        int above = 0;
        for (int j = 0; j < s->crowd[i].count; j++) above += s->crowd[i].at[j] >= edge;
        hint(&q, sign * odds(2 * above + 1, 2 * (s->crowd[i].count - above) + 1));
    }
    for (int i = 0; i < CURVES && kind != SPLIT_FINE; i++) {
        const curve *bell = &s->curve[i];
        int32_t hole = s->hole_open ? bell->hole : 0;
        mass[i] = mass_below(bell, edge);
        int up = odds(bell->high - mass[i] - (hole_above ? hole : 0), mass[i] - bell->low - (hole_above ? 0 : hole));
        hint(&q, sign * up);
    }
    given(&q, hash3(s->own, (uint32_t)cells, (uint32_t)kind * 2 + down));

    bool further = mvc_ask(s->mix, &q, (s->wanted >= first_above) != down), above = further != down;
    for (int i = 0; i < CURVES; i++) *(above ? &s->curve[i].low : &s->curve[i].high) = mass[i];
    for (int i = 0; i < CROWDS; i++) thin(&s->crowd[i], edge, above);
    s->hole_open &= hole_above == above;
    return further;
}

static void gather(search *s) {
    const int64_t *past = s->channel->past;
    int known = s->channel->changes < PAST ? (int)s->channel->changes + 1 : PAST;
    for (int i = 1; i < known; i++) {
        if (past[i] != past[0]) s->crowd[0].at[s->crowd[0].count++] = past[i];
        s->crowd[1].at[s->crowd[1].count++] = past[0] + past[i - 1] - past[i];
    }
    for (int i = 0; i < CURVES; i++)
        s->curve[i].hole = cell_mass(&s->curve[i], s->row.origin + (s->centre + s->hole) * s->row.step, s->row.step);
}

/* Codes how many cells of a side lie before the value's, plus one: first its top bit, then the bits below. */
static int64_t code_distance(search *s, bool down) {
    int most = 60 - top_bit(s->row.step), top = within(s->usual, 1, most);
    if (beyond(s, SPLIT_FIRST, down, power(top) - 1)) {
        while (top < most && beyond(s, SPLIT_UP, down, power(top + 1) - 1)) top++;
    } else {
        top--;
        while (top > 0 && !beyond(s, top == 1 ? SPLIT_ZERO : SPLIT_DOWN, down, power(top) - 1)) top--;
    }
    int64_t distance = power(top);
    int bit = top - 1;
    for (; bit >= 0; bit--) {
        bool coarse = bit >= s->usual - 1 && bit >= top - 2;
        if (!coarse && !s->crowd[0].count && !s->crowd[1].count) break;
        if (beyond(s, coarse ? SPLIT_HALF : SPLIT_FINE, down, distance + power(bit) - 1)) distance += power(bit);
    }
    uint64_t rest = (uint64_t)(down ? -s->wanted : s->wanted + 1);
    return distance + (int64_t)mvc_range_bits(s->mix->coder, bit + 1, rest);
}

static int64_t code_finely(search *s, const forecast *made, int stir) {
    const channel *c = s->channel;
    int64_t best = made->value[made->best];
    int size = c->cost[made->best] + (c->changes < 3 ? OCTAVE : 0);
    s->hole_open = s->row.discrete;
    s->hole = nearest(c->past[0] - s->row.origin, s->row.step) - s->centre;
    s->own = hash3(c->owner, made->best, s->hole == 0 ? 0 : s->hole < 0 ? 1 : 2);
    s->curve[0] = bell_at(best, (size + made->recent - OCTAVE) / 2 + stir / 4);
    s->curve[1] = bell_at(made->value[made->second], c->cost[made->second] - OCTAVE / 2);
    s->crowd[0].count = s->crowd[1].count = 0;
    if (s->row.discrete) gather(s);
    bool down = !beyond(s, SPLIT_SIGN, false, 0);
    int64_t distance = code_distance(s, down);
    return down ? -distance : distance - 1;
}

int64_t mvc_code_cell(mixer *mix, channel *c, const forecast *made, lattice row, int stir, int64_t cell) {
    search s;
    s.mix = mix;
    s.channel = c;
    s.row = row;
    s.centre = nearest(made->value[made->best] - row.origin, row.step);
    s.wanted = cell - s.centre;
    s.usual = greater(c->cost[made->best] + (c->changes < 3 ? OCTAVE : 0) - lg(row.step) + OCTAVE / 2, 0) / OCTAVE;
    bool fine = s.usual <= NARROW - !row.discrete || (row.discrete && (c->changes < 2 || bits_set(c->recurrence) > 2));
    return s.centre + (fine ? code_finely(&s, made, stir) : mvc_code_band(mix, c, made, row.step, stir, s.wanted));
}
