#include "mixer.h"

#include "prior.h"

#define MAX_INPUTS (1 + MAX_HINTS + MAX_CONTEXTS)
#define MAX_ODDS (14 * OCTAVE)
#define MAX_COUNT 127
#define BIAS (2 * OCTAVE)
#define RATE 14
#define NEGLIGIBLE 96 /* an error, out of CERTAIN, from which the weights would learn nothing */

#define TOPIC_SETS(name, variants, hints, contexts) {name##_FIRST, SET_SIZE(hints, contexts), 1 + (hints)},

static const struct {
    uint16_t first;
    uint8_t size, contexts_at;
} SETS[TOPICS] = {EACH_TOPIC(TOPIC_SETS)};

static int chance_of(int odds) {
    uint32_t against = antilg32(MAX_ODDS + (odds < 0 ? odds : -odds));
    int rarer = (int)((against << 16) / (against + (1u << 14)));
    return odds < 0 ? rarer : CERTAIN - rarer;
}

static uint32_t key_of(const question *q, int i) {
    return hash(q->context[i], (uint32_t)q->topic * MAX_CONTEXTS + (uint32_t)i);
}

static counter first_counter(uint32_t key, uint8_t tag) {
    const uint32_t *bucket = mvc_prior.counters[share_of(key, PRIOR_BUCKETS)];
    for (int i = 0; i < PRIOR_WAYS; i++)
        if (bucket[i] >> 16 == (key & 0xFFFF) && bucket[i])
            return (counter){(uint16_t)(bucket[i] << 4 | 8), bucket[i] >> 12 & 15, tag};
    return (counter){CERTAIN / 2, 0, tag};
}

/* A counter that is new, and so has at most the prior's word, has the confidence 0. */
static counter *find_counter(int *confidence, const counter_table *table, uint32_t key) {
    counter *c = &table->counters[2 * share_of(key, table->pairs)];
    uint8_t tag = (uint8_t)key ? (uint8_t)key : 1;
    if (c->tag == tag || (++c)->tag == tag) {
        *confidence = 1 + (c->count > 1) + (c->count > 3) + (c->count > 15);
        return c;
    }
    counter *survivor = c - (c[-1].count > c->count);
    if (survivor == c) c--;
    if (survivor->count > 7) survivor->count--; /* so that one which is no longer used gives way in the end */
    *c = first_counter(key, tag);
    *confidence = 0;
    return c;
}

static void count(counter *c, bool answer) {
    uint32_t wrong = answer ? CERTAIN - (uint32_t)c->chance : c->chance;
    wrong -= 2 * wrong / (2u * c->count + 3);
    c->chance = (uint16_t)(answer ? CERTAIN - wrong : wrong);
    if (c->count < MAX_COUNT) c->count++;
}

bool mvc_ask(mixer *mix, const question *q, bool answer) {
    const counter_table *table = q->topic >= ASK_SETTING ? &mix->text : &mix->numbers;
    int16_t *set = &mix->weights[SETS[q->topic].first + q->variant * SETS[q->topic].size];
    int16_t *weight[MAX_INPUTS];
    counter *counters[MAX_CONTEXTS];
    int input[MAX_INPUTS], inputs = 0;
    int32_t sum = 0;

    for (int i = 0; i <= q->hints; i++, inputs++) {
        input[i] = i ? q->hint[i - 1] : BIAS;
        weight[i] = set + i;
        sum += input[i] * set[i];
    }
    set += SETS[q->topic].contexts_at;
    for (int i = 0; i < q->contexts; i++, set += CONFIDENCES) {
        int confidence;
        const counter *c = counters[i] = find_counter(&confidence, table, key_of(q, i));
        if (!c->count) continue;
        input[inputs] = lg32(c->chance) - lg32(CERTAIN - (uint32_t)c->chance);
        weight[inputs] = set + confidence;
        sum += input[inputs++] * set[confidence];
    }

    int chance = chance_of(within(sum >> WEIGHT_BITS, -MAX_ODDS, MAX_ODDS));
    answer = mvc_range_bit(mix->coder, chance, answer);

    int error = mix->error = (answer ? CERTAIN : 0) - chance;
    if (error > NEGLIGIBLE || error < -NEGLIGIBLE) {
        error = error * RATE >> 5;
        for (int i = 0; i < inputs; i++)
            *weight[i] = (int16_t)within(*weight[i] + ((input[i] * error + (1 << 16)) >> 17), INT16_MIN, INT16_MAX);
    }
    for (int i = 0; i < q->contexts; i++) {
        count(counters[i], answer);
        mvc_observe(key_of(q, i), chance, answer);
    }
    return answer;
}

uint32_t mvc_ask_symbol(mixer *mix, const question *q, int bits, uint32_t symbol) {
    question step = *q;
    uint32_t path = 1;
    for (int bit = bits - 1; bit >= 0; bit--) {
        for (int i = 0; i < q->contexts; i++) step.context[i] = q->context[i] + path * SPREAD;
        path = path << 1 | mvc_ask(mix, &step, symbol >> bit & 1);
    }
    return path - (1u << bits);
}

bool mvc_ask_flag(mixer *mix, topic about, int variant, uint32_t own, uint32_t shared, bool answer) {
    question q;
    pose(&q, about, variant);
    given(&q, own + (uint32_t)variant * SPREAD);
    given(&q, shared + (uint32_t)variant * SPREAD);
    return mvc_ask(mix, &q, answer);
}
