/* Learns the fields of bytes that no definition covers. MAVLink sorts fields by size, so each is aligned: every word
 * of four bytes is read in the way under which its changes have been smallest. */
#include "linear.h"
#include "steps.h"

static const field READINGS[WORD_READINGS] = {{.size = 4, .kind = SIGNED},
                                              {.size = 4, .kind = FLOAT},
                                              {.size = 2, .kind = SIGNED},
                                              {.size = 1, .kind = UNSIGNED}};

static uint16_t *costs_of(const coding *now, int word) {
    return now->word_costs + (word - now->stream->defined_size) / 4 * WORD_READINGS;
}

static int cheapest(const uint16_t cost[WORD_READINGS]) {
    int best = 0;
    for (int i = 1; i < WORD_READINGS; i++)
        if (cost[i] < cost[best]) best = i;
    return best;
}

int mvc_guess_fields(field *fields, const coding *now) {
    const stream *s = now->stream;
    int count = 0;
    for (int word = s->defined_size; word < s->shape.size; word += 4) {
        field next = READINGS[cheapest(costs_of(now, word))];
        for (int at = word; at < word + 4 && at < s->shape.size; at += next.size) {
            next.offset = (uint8_t)at;
            fields[count++] = next;
        }
    }
    return count;
}

static bool plausible_float(uint64_t bits) { return !bits || (exponent_of(bits) > 100 && exponent_of(bits) < 148); }

/* Roughly the bits that the change takes under this reading. */
static int change_cost(field f, const uint8_t *old, const uint8_t *fresh) {
    int cost = 0;
    for (int at = 0; at < 4; at += f.size) {
        uint64_t was = load(old + at, f.size), is = load(fresh + at, f.size);
        int64_t before, after;
        to_linear(&before, was, f);
        to_linear(&after, is, f);
        if (f.kind != FLOAT)
            cost += was == is ? 1 : 4 + top_bit(magnitude(after - before) / WHOLE);
        else if (plausible_float(was) && plausible_float(is))
            cost += 2 + lesser(top_bit(magnitude(after - before) / float_grain(after)), 24);
        else
            cost += 64;
    }
    return cost;
}

void mvc_guess_learn(const coding *now, const uint8_t *payload) {
    const stream *s = now->stream;
    for (int word = s->defined_size; word < s->shape.size; word += 4) {
        if (load(now->old + word, 4) == load(payload + word, 4)) continue;
        uint16_t *cost = costs_of(now, word);
        int current = cheapest(cost);
        for (int i = 0; i < WORD_READINGS; i++) {
            int sample = 16 * change_cost(READINGS[i], now->old + word, payload + word) + (i == current ? 0 : 12);
            cost[i] = (uint16_t)(cost[i] - cost[i] / 16 + sample);
        }
    }
}
