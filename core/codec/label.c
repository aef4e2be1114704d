/* Codes the link's two steps: how many frames it skipped before this one, and how far its time moved. */
#include "steps.h"

#define TICK 16000 /* microseconds */
#define MODELLED_BITS 4

enum { LABEL_NUMBER, LABEL_STAMP };

/* A step that is not zero: its sign, the place of its top bit, the next few bits, and the rest raw. */
static int32_t code_step(mixer *mix, question *q, int32_t step) {
    bool negative = mvc_ask(mix, q, step < 0);
    uint32_t size = negative ? 0u - (uint32_t)step : (uint32_t)step;
    int top = 0;
    do {
        for (int i = 0; i < q->contexts; i++) q->context[i] = hash(q->context[i], negative);
    } while (top < 31 && mvc_ask(mix, q, size >> top > 1) && ++top);
    int raw = greater(top - MODELLED_BITS, 0);
    uint32_t coded = 1u << top | mvc_ask_symbol(mix, q, top - raw, size >> raw) << raw;
    coded |= (uint32_t)mvc_range_bits(mix->coder, raw, size);
    return (int32_t)(negative ? 0u - coded : coded);
}

/* `sign` is what the frame shows of the step. */
static int32_t code_label(coding *now, int variant, label_history *past, uint32_t sign, int32_t step) {
    model *m = now->model;
    bool rare = settled(past->last ? past->zeros / 8 : past->zeros);
    if (rare && ask_settled(&m->mix, &past->zeros, !step)) return 0;
    uint32_t pair = now->stream ? hash(now->stream->key, previous_stream(m, 1)->key) : 0, which = (uint32_t)variant;
    question q;
    pose(&q, ASK_LABEL, variant);
    given(&q, hash(which, pair));
    given(&q, hash3(which, sign, past->last != 0));
    given(&q, hash3(which, past->last != 0, (uint32_t)lg32(past->zeros) / (OCTAVE / 2)));
    if (!rare && note_answer(&past->zeros, mvc_ask(&m->mix, &q, !step))) return 0;
    q.topic = ASK_LABEL_STEP;
    given(&q, hash(which, past->last));
    step = code_step(&m->mix, &q, step);
    past->last = (uint32_t)step;
    return step;
}

int32_t mvc_code_skipped(coding *now, int32_t number) {
    model *m = now->model;
    number = code_label(now, LABEL_NUMBER, &m->numbers, now->stream ? m->order_history & 3u : 4, number);
    m->skipped = (uint8_t)(m->skipped + (uint32_t)number);
    return number;
}

int32_t mvc_code_stamp(coding *now, int32_t stamp) {
    model *m = now->model;
    uint32_t ticks = now->stream ? ((uint32_t)now->sender->clock - now->sender->stamped + TICK / 2) / TICK : 0;
    stamp = code_label(now, LABEL_STAMP, &m->stamps, ticks < 64 ? ticks : 64, stamp);
    for (sender *from = m->senders; stamp && from < m->senders + m->sender_count; from++)
        from->stamped = (uint32_t)from->clock;
    return stamp;
}
