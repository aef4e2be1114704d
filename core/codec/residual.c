#include "residual.h"

#define CURVES 4
#define CROWDS 2
#define HALF ((int64_t)1 << 44) /* the mass on each side of a curve's centre */

/* A bell with heavy tails, and its cumulative mass at the ends of the interval that is still open. */
typedef struct {
    int64_t centre, width, low, high;
    int64_t hole; /* the mass of the cell that is ruled out */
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
static int64_t mass_below(const curve *bell, int64_t x) {
    int64_t distance = magnitude(x - bell->centre);
    int dropped = greater(top_bit(bell->width) - 20, 0);
    int64_t width = bell->width >> dropped;
    int64_t z = (clamp(distance >> dropped, power(40)) << 12) / width, tail;
    if (z < 16 << 12) {
        int64_t square = (z * z) >> 12;
        tail = (HALF << 12) / (4096 + z / 2 + square / 4 + ((square * square) >> 16));
    } else { /* further out, an error of each size in bits is about as likely as the next */
        tail = HALF / (1 + 8 + 64 + 4096);
        tail = tail * OCTAVE / (lg(z) - 15 * OCTAVE);
    }
    return x < bell->centre ? tail - HALF : HALF - tail;
}

static curve bell_at(int64_t centre, int size) {
    return (curve){centre, antilg(within(size, 0, 60 * OCTAVE)), -HALF, HALF, 0};
}

static int64_t cell_mass(const curve *bell, int64_t centre, int64_t step) {
    return mass_below(bell, centre - step / 2 + step) - mass_below(bell, centre - step / 2);
}

static int odds(int64_t yes, int64_t no) { return lg(yes < 1 ? 1 : yes) - lg(no < 1 ? 1 : no); }

int mvc_odds_of_change(const channel *c, const forecast *made, int64_t step) {
    curve bell = bell_at(made->value[made->best], c->cost[made->best] - OCTAVE / 2);
    int64_t same = cell_mass(&bell, c->past[0], step);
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
    int64_t edge = s->row.origin + (s->centre + first_above) * s->row.step - s->row.step / 2, mass[CURVES];
    bool hole_above = s->hole >= first_above;
    int sign = down ? -1 : 1;
    question q;

    pose(&q, ASK_RESIDUAL, (int)kind + SPLITS * (s->row.discrete ? 1 + (s->usual > 3) : 0), 3);
    for (int i = 0; i < CURVES; i++) {
        const curve *bell = &s->curve[i];
        int64_t hole = s->hole_open ? bell->hole : 0;
        mass[i] = mass_below(bell, edge);
        int up = odds(bell->high - mass[i] - (hole_above ? hole : 0), mass[i] - bell->low - (hole_above ? 0 : hole));
        hint(&q, sign * up, i ? 3 : 6);
    }
    for (int i = 0; i < CROWDS; i++) {
        int above = 0;
        for (int j = 0; j < s->crowd[i].count; j++) above += s->crowd[i].at[j] >= edge;
        hint(&q, sign * odds(2 * above + 1, 2 * (s->crowd[i].count - above) + 1), 2);
    }
    uint32_t place = hash((uint32_t)cells, (uint32_t)kind * 2 + down);
    if (s->row.discrete) given(&q, hash(s->own, place));
    given(&q, hash3(s->channel->owner, kind, (uint32_t)(q.hint[0] >> 8)));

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

int64_t mvc_code_cell(mixer *mix, const channel *c, const forecast *made, lattice row, int stir, int64_t cell) {
    int64_t best = made->value[made->best];
    int size = c->cost[made->best] + (c->changes < 3 ? OCTAVE : 0);
    search s = {.mix = mix, .channel = c, .row = row, .hole_open = row.discrete};
    s.centre = nearest(best - row.origin, row.step);
    s.wanted = cell - s.centre;
    s.hole = nearest(c->past[0] - row.origin, row.step) - s.centre;
    s.usual = greater(size - lg(row.step) + OCTAVE / 2, 0) / OCTAVE;
    s.own = hash3(c->owner, made->best, s.hole == 0 ? 0 : s.hole < 0 ? 1 : 2);
    s.curve[0] = bell_at(best, size - OCTAVE / 2);
    s.curve[1] = bell_at(best, c->error_size - OCTAVE / 2);
    s.curve[2] = bell_at(made->value[made->second], c->cost[made->second] - OCTAVE / 2);
    s.curve[3] = bell_at(best, size + stir);
    if (row.discrete) gather(&s);

    bool down = !beyond(&s, SPLIT_SIGN, false, 0);
    int64_t distance = code_distance(&s, down);
    return s.centre + (down ? -distance : distance - 1);
}
