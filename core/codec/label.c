/* Codes the link's two steps: how many frames it skipped before this one, and how far its time moved. */
#include "steps.h"

/* A step that is not zero: the place of its top bit, the next few bits under the contexts, and the rest raw. */
static int32_t code_step(mixer *mix, int variant, uint32_t context, uint32_t last, int32_t step) {
    uint32_t value = folded(step);
    question q;
    pose(&q, ASK_LABEL_STEP, variant, 5);
    given(&q, (uint32_t)variant);
    given(&q, hash((uint32_t)variant, context));
    given(&q, hash((uint32_t)variant, last));
    bool negative = mvc_ask(mix, &q, value & 1);
    uint32_t size = value / 2 + negative;
    for (int i = 0; i < q.contexts; i++) q.context[i] = hash(q.context[i], negative);
    int top = (int)mvc_ask_symbol(mix, &q, 5, (uint32_t)top_bit(size)), raw = greater(top - 4, 0);
    for (int i = 0; i < q.contexts; i++) q.context[i] = hash(q.context[i], 64u + (uint32_t)top);
    uint32_t coded = 1u << top | mvc_ask_symbol(mix, &q, top - raw, size >> raw) << raw;
    coded |= (uint32_t)mvc_range_bits(mix->coder, raw, size);
    return (int32_t)(negative ? 0u - coded : coded);
}

static int32_t code_label(model *m, int variant, uint32_t context, int32_t step) {
    label_history *past = &m->labels[variant];
    bool moved = mvc_ask_flag(&m->mix, ASK_LABEL, variant, context, past->history & 7, past->last ? -2 : -12, step);
    past->history = (uint8_t)(past->history << 1 | moved);
    if (!moved) return 0;
    step = code_step(&m->mix, variant, context, past->last, step);
    past->last = (uint32_t)step;
    return step;
}

int32_t mvc_code_skipped(model *m, int32_t number) {
    number = code_label(m, 0, (uint32_t)m->trail & 0xFF, number);
    m->skipped = (uint8_t)(m->skipped + (uint32_t)number);
    return number;
}

int32_t mvc_code_stamp(model *m, bool repeat, int32_t stamp) {
    return code_label(m, 1, repeat ? UINT32_MAX : (uint32_t)m->trail & 0xFFFF, stamp);
}
