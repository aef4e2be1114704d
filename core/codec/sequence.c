/* Codes a frame's sequence number. A sender counts up, but the link moves some frames ahead and drops others. */
#include "steps.h"

#define GUESSES 4

static uint32_t next_free(const sender *from, uint32_t after) {
    uint32_t next = after + 1;
    while (from->taken[next & 255] == next && next - after < 64) next++;
    return next;
}

static uint8_t code_step(coding *now, uint8_t sequence) {
    const stream *s = now->stream;
    const sender *from = now->sender;
    uint8_t last = (uint8_t)from->sequence;
    question q;
    pose(&q, ASK_SEQUENCE_STEP, 0, 5);
    given(&q, 0);
    given(&q, s->key);
    given(&q, hash(s->key, from->last_stream));
    given(&q, (uint8_t)(s->sequence + s->sequence_step - last) >> 2);
    given(&q, (uint8_t)(from->left_off - last) >> 1);
    return (uint8_t)(last + mvc_ask_symbol(&now->model->mix, &q, 8, (uint8_t)(sequence - last)));
}

uint8_t mvc_code_sequence(coding *now, uint8_t sequence) {
    model *m = now->model;
    stream *s = now->stream;
    sender *from = now->sender;
    uint8_t skipped = (uint8_t)(m->skipped - from->skipped);
    from->skipped = m->skipped;
    const uint8_t guess[GUESSES] = {
        (uint8_t)(skipped ? from->sequence + 1 + skipped : next_free(from, from->sequence)),
        (uint8_t)next_free(from, from->left_off),
        (uint8_t)(s->sequence + s->sequence_step),
        (uint8_t)(from->sequence + s->sequence_lead),
    };
    uint32_t outcome = 0;
    for (; outcome < GUESSES; outcome++) {
        uint32_t agreeing = 0;
        for (int i = 0; i < GUESSES; i++) agreeing |= (uint32_t)(guess[i] == guess[outcome]) << i;
        if (agreeing & ((1u << outcome) - 1)) continue;
        uint32_t asked = outcome << GUESSES | agreeing;
        question q;
        pose(&q, ASK_SEQUENCE, (int)outcome, 4);
        given(&q, hash(asked, from->sequence_history & 63));
        given(&q, hash3(outcome, s->key, s->sequence_history & 7));
        given(&q, hash3(outcome, s->key, from->last_stream));
        given(&q, hash3(asked, m->order_history & 1, from->taken[guess[outcome]] + 128 - from->sequence < 256));
        hint(&q, OCTAVE, outcome ? 0 : 32);
        if (mvc_ask(&m->mix, &q, sequence == guess[outcome])) break;
    }
    sequence = outcome < GUESSES ? guess[outcome] : code_step(now, sequence);

    s->sequence_step = (uint8_t)(sequence - s->sequence);
    s->sequence_lead = (uint8_t)(sequence - from->sequence);
    s->sequence = sequence;
    s->sequence_history = (uint8_t)(s->sequence_history << 3 | outcome);
    from->sequence_history = (uint8_t)(from->sequence_history << 3 | outcome);
    if (outcome) from->left_off = from->sequence;
    from->sequence += s->sequence_lead - (s->sequence_lead < 128 ? 0u : 256u);
    from->taken[sequence] = from->sequence;
    from->last_stream = (uint8_t)m->trail;
    return sequence;
}
