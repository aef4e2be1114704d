/* Codes a number with no past: a field of a stream's first frame, or one that is out of a channel's range. Its sign
 * and scale go against those expected. Its digits follow a guide's or a recent such number's for as long as they agree,
 * since messages repeat each other's quantities. */
#include "linear.h"
#include "steps.h"

#define LONGEST_CLIMB 12 /* of the scale, after which it is raw */
#define LIKELY_DIGITS 4  /* past these, a likely value says nothing of another */
#define ROUND_DIGITS 12  /* the last of a float's, which in a setting are often all zeros */

enum { NOVEL_ZERO, NOVEL_SIGN, NOVEL_SCALE, NOVEL_DIRECTION, NOVEL_CLIMB, NOVEL_DIGIT, NOVEL_ROUND };
typedef enum { FROM_NOTHING, FROM_LIKELY, FROM_GUIDE, FROM_RECENT } origin;

typedef struct {
    bool negative;
    int scale;       /* a float's exponent, or the place of an integer's top bit */
    uint64_t digits; /* below that */
} parts;

typedef struct {
    coding *now;
    field field;
    origin from;
} novelty;

static uint64_t low_bits(uint64_t bits, int count) { return bits & (((uint64_t)1 << count) - 1); }
static int digit_count(field f, int scale) { return f.kind == FLOAT ? MANTISSA_BITS : scale; }

static parts taken_apart(field f, uint64_t bits) {
    bool negative = (f.kind == FLOAT || f.kind == SIGNED) && bits >> (8 * f.size - 1);
    if (f.kind == FLOAT) return (parts){negative, exponent_of(bits), low_bits(bits, MANTISSA_BITS)};
    uint64_t size = negative ? (0 - bits) & mask_of(f) : bits;
    int scale = top_bit((int64_t)size);
    return (parts){negative, scale, low_bits(size, scale)};
}

static uint64_t put_together(field f, parts p) {
    if (f.kind == FLOAT) return (p.negative ? FLOAT_SIGN : 0) | (uint32_t)p.scale << MANTISSA_BITS | p.digits;
    uint64_t size = (uint64_t)1 << p.scale | p.digits;
    return (p.negative ? 0 - size : size) & mask_of(f);
}

static bool ask(const novelty *n, int variant, uint32_t detail, uint32_t more, bool answer) {
    uint32_t asked = hash3((uint32_t)variant, n->from, detail);
    question q;
    pose(&q, ASK_NOVEL, variant);
    given(&q, hash3(asked, n->field.kind, n->field.size));
    given(&q, hash3(asked, n->field.kind, more));
    if (variant != NOVEL_DIGIT) given(&q, hash(asked, place_of(n->now, n->field)));
    return mvc_ask(&n->now->model->mix, &q, answer);
}

static int code_scale(const novelty *n, int expected, int scale) {
    int last = within(n->now->last_scale, -LONGEST_CLIMB, LONGEST_CLIMB), highest = n->field.kind == FLOAT ? 255 : 63;
    n->now->last_scale = 0;
    if (ask(n, NOVEL_SCALE, 0, (uint32_t)within(last, -2, 2), scale == expected)) return expected;
    int sign = ask(n, NOVEL_DIRECTION, 0, (uint32_t)within(last, -2, 2), scale > expected) ? 1 : -1;
    for (int step = sign; step * sign <= LONGEST_CLIMB; step += sign) {
        n->now->last_scale = step;
        if (ask(n, NOVEL_CLIMB, (uint32_t)step, (uint32_t)within(last - step, -2, 2), scale == expected + step))
            return (expected + step) & highest;
    }
    return (int)mvc_range_bits(n->now->model->mix.coder, 8, (uint64_t)scale) & highest;
}

/* Looks for the latest novel number that starts as `known` does, down to its last `open` bits. */
static bool find_recent(uint64_t *found, const model *m, uint64_t known, int open) {
    for (int back = 1; back <= NOVELTIES; back++) {
        *found = m->novelties[(uint8_t)(m->novelty_count - back) % NOVELTIES];
        if (*found >> open == known >> open) return true;
    }
    return false;
}

/* `head` is the number without its digits, and `lead` the digits that are expected of it, if any are. */
static uint64_t code_digits(novelty *n, uint64_t head, int count, uint64_t lead, uint64_t digits) {
    model *m = n->now->model;
    uint64_t coded = 0;
    uint32_t agreed = 0;
    int open = count;
    for (; open; open--) {
        if (n->from == FROM_LIKELY && count - open == LIKELY_DIGITS) n->from = FROM_NOTHING;
        if (n->from == FROM_NOTHING && find_recent(&lead, m, head | coded, open)) n->from = FROM_RECENT;
        if (n->from == FROM_NOTHING) break;
        uint64_t bit = (uint64_t)1 << (open - 1);
        bool agrees = ask(n, NOVEL_DIGIT, n->from == FROM_GUIDE ? (uint32_t)open : (uint32_t)lesser(count - open, 14),
                          agreed < 3 ? agreed : 3 + (open < 8), !((digits ^ lead) & bit));
        coded |= (agrees ? lead : ~lead) & bit;
        agreed = agrees ? agreed + 1 : 0;
        if (!agrees) n->from = FROM_NOTHING;
    }
    int zeros = n->field.kind == FLOAT && open >= ROUND_DIGITS ? ROUND_DIGITS : 0;
    if (zeros && !ask(n, NOVEL_ROUND, 0, !coded, !low_bits(digits, zeros))) zeros = 0;
    coded |= mvc_range_bits(m->mix.coder, open - zeros, digits >> zeros) << zeros;
    m->novelties[m->novelty_count++ % NOVELTIES] = head | coded;
    return coded;
}

uint64_t mvc_code_novel(coding *now, field f, guide advice, uint64_t likely, uint64_t bits) {
    uint64_t guided = advice.given ? from_linear(advice.value, f) : 0, lead = guided ? guided : likely;
    novelty n = {now, f, guided ? FROM_GUIDE : likely ? FROM_LIKELY : FROM_NOTHING};
    if (likely && ask(&n, NOVEL_ZERO, 0, now->changes & 6, !bits)) return 0;
    parts expected = taken_apart(f, lead), is = taken_apart(f, bits);
    if (!lead) expected.scale = f.kind == FLOAT ? 126 : 2 * f.size;
    if (f.kind == FLOAT || f.kind == SIGNED) is.negative = ask(&n, NOVEL_SIGN, expected.negative, 0, is.negative);
    is.scale = code_scale(&n, expected.scale, is.scale);
    if (is.negative != expected.negative || is.scale != expected.scale) n.from = FROM_NOTHING;
    uint64_t head = put_together(f, (parts){is.negative && f.kind == FLOAT, is.scale, 0});
    is.digits = code_digits(&n, head, digit_count(f, is.scale), expected.digits, is.digits);
    return put_together(f, is);
}
