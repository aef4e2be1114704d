#include "mixer.h"

#define MAX_INPUTS (MAX_CONTEXTS + MAX_HINTS)
#define MAX_ODDS (14 * OCTAVE)
#define MAX_WEIGHT (1 << 19)
#define MAX_COUNT 127

/* A set of weights learns fastest in its first uses. */
#define LAST_RATE 12
#define EXTRA_RATE 48
#define HALF_LIFE 128
#define SETTLED 4096

static int chance_of(int odds) {
    uint32_t against = (uint32_t)antilg(MAX_ODDS + (odds < 0 ? odds : -odds));
    int rarer = (int)((against << 16) / (against + (1u << 14)));
    return odds < 0 ? rarer : CERTAIN - rarer;
}

static counter *find_counter(mixer *mix, const question *q, int i) {
    uint32_t key = hash(q->context[i], (uint32_t)q->topic * MAX_CONTEXTS + (uint32_t)i);
    counter *pair = q->topic >= ASK_TEXT ? &mix->text_counters[key >> (33 - TEXT_COUNTER_BITS) << 1]
                                         : &mix->counters[key >> (33 - COUNTER_BITS) << 1];
    uint8_t tag = (uint8_t)key | 1;
    if (pair[0].tag == tag) return pair;
    if (pair[1].tag == tag) return pair + 1;
    counter *spare = pair + (pair[1].count < pair[0].count);
    *spare = (counter){.chance = CERTAIN / 2, .tag = tag};
    return spare;
}

static void count(counter *c, bool answer) {
    uint32_t wrong = answer ? CERTAIN - (uint32_t)c->chance : c->chance;
    wrong -= 2 * wrong / (2u * c->count + 3);
    c->chance = (uint16_t)(answer ? CERTAIN - wrong : wrong);
    c->count = (uint8_t)lesser(c->count + 1, MAX_COUNT);
}

bool mvc_ask(mixer *mix, const question *q, bool answer) {
    weights *set = &mix->weights[q->topic][q->variant];
    counter *counters[MAX_CONTEXTS];
    int32_t *weight[MAX_INPUTS];
    int input[MAX_INPUTS], inputs = 0;
    int64_t sum = 0;

    for (int i = 0; i < q->contexts; i++) {
        const counter *c = counters[i] = find_counter(mix, q, i);
        if (!c->count) continue;
        input[inputs] = lg(c->chance) - lg(CERTAIN - c->chance);
        weight[inputs] = &set->context[i][lesser(top_bit(c->count), CONFIDENCES - 1)];
        sum += (int64_t)input[inputs] * (*weight[inputs] + q->trust * 4096);
        inputs++;
    }
    for (int i = 0; i < q->hints; i++) {
        if (!q->hint[i]) continue;
        input[inputs] = q->hint[i];
        weight[inputs] = &set->hint[i];
        sum += (int64_t)input[inputs] * (*weight[inputs] + q->hint_weight[i] * 4096);
        inputs++;
    }

    int chance = chance_of((int)clamp(sum >> 16, MAX_ODDS));
    answer = mvc_range_bit(mix->coder, chance, answer);

    int rate = LAST_RATE + EXTRA_RATE * HALF_LIFE / (set->uses + HALF_LIFE);
    int error = (((answer ? CERTAIN : 0) - chance) * rate) >> 5;
    for (int i = 0; i < inputs; i++)
        *weight[i] = within(*weight[i] + ((input[i] * error + (1 << 13)) >> 14), -MAX_WEIGHT, MAX_WEIGHT);
    set->uses += set->uses < SETTLED;
    for (int i = 0; i < q->contexts; i++) count(counters[i], answer);
    return answer;
}

uint32_t mvc_ask_symbol(mixer *mix, const question *q, int bits, uint32_t symbol) {
    question step = *q;
    uint32_t path = 1;
    for (int bit = bits - 1; bit >= 0; bit--) {
        for (int i = 0; i < q->contexts; i++) step.context[i] = hash(q->context[i], path);
        path = path << 1 | mvc_ask(mix, &step, symbol >> bit & 1);
    }
    return path - (1u << bits);
}

bool mvc_ask_flag(mixer *mix, topic about, int variant, uint32_t own, uint32_t shared, int odds, bool answer) {
    question q;
    pose(&q, about, variant, 8);
    given(&q, hash(own, (uint32_t)variant));
    given(&q, hash(shared, (uint32_t)variant));
    hint(&q, odds * OCTAVE, 8);
    return mvc_ask(mix, &q, answer);
}
