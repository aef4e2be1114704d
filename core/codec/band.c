#include "band.h"

#define SIXTEENTHS 4 /* the fraction bits of an edge */
#define LEAN_RATE 4

/* The search starts at the edge MIDDLE, and goes outwards. Past the ends, each edge is a multiple of the last. */
static const uint8_t EDGES[] = {1, 4, 10, 20, 32, 48, 72, 128};
enum { MIDDLE = 3, LAST = sizeof EDGES - 1, ASK_INNER, ASK_SIDE, NODES, AGES = 4 };

_Static_assert(SET_SIZE(4, 0) * AGES * NODES == ASK_BAND_LAST - ASK_BAND_FIRST + 1 && NODES == LEANS, "sizes disagree");

typedef struct {
    mixer *mix;
    channel *channel;
    question q;
    int age;
} bands;

/* Each channel leans its own way at each question. */
static bool ask(bands *b, int node, bool answer) {
    int8_t *lean = &b->channel->lean[node];
    b->q.variant = b->age * NODES + node;
    b->q.hint[0] = *lean * 8;
    answer = mvc_ask(b->mix, &b->q, answer);
    *lean = (int8_t)within(*lean + ((b->mix->error * LEAN_RATE + CERTAIN / 2) >> 16), INT8_MIN, INT8_MAX);
    return answer;
}

int64_t mvc_code_band(mixer *mix, channel *c, const forecast *made, int64_t step, int stir, int64_t error) {
    int cost = c->cost[made->best], size = (2 * cost + 2 * made->recent + stir) / 4;
    int64_t dissent = made->value[made->second] - made->value[made->best];
    int apart = within(lg(magnitude(dissent)) - size + 2 * OCTAVE, 0, 5 * OCTAVE);
    bands b = {.mix = mix, .channel = c, .age = c->changes < 3 ? (int)c->changes : 3};
    pose(&b.q, ASK_BAND, 0);
    hint(&b.q, 0);
    hint(&b.q, dissent < 0 ? apart : -apart);
    hint(&b.q, c->missed_below ? OCTAVE : -OCTAVE);
    bool down = c->missed_below = ask(&b, ASK_SIDE, error < 0);

    b.q.hints = 1;
    hint(&b.q, down == (dissent < 0) ? apart : apart / 4);
    hint(&b.q, made->recent - cost);
    hint(&b.q, stir);
    int64_t distance = down ? ~error : error, most = power(61 - top_bit(step)) - 1, low = 0, high = most + 1;
    int64_t unit = antilg(within(size - lg(step), 0, lesser(53 * OCTAVE, lg(most) - 4 * OCTAVE)) + 2 * OCTAVE);
    for (int node = MIDDLE, way = 0;; node += way) {
        int64_t edge = node > LAST ? 2 * low
                       : node < 0  ? high / 8
                                   : (unit * EDGES[node] + power(SIXTEENTHS + 1)) >> (SIXTEENTHS + 2);
        if (edge >= high || edge <= low) {
            if (node > LAST || way <= 0) break;
            continue;
        }
        bool further = ask(&b, node < 0 ? ASK_INNER : lesser(node, LAST), distance >= edge);
        *(further ? &low : &high) = edge;
        if (way == (further ? -1 : 1)) break;
        way = further ? 1 : -1;
    }
    distance = low + (int64_t)mvc_range_below(mix->coder, (uint64_t)(high - low), (uint64_t)(distance - low));
    return down ? ~distance : distance;
}
