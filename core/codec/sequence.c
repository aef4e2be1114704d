/* Codes a frame's sequence number. A sender counts up, but the link moves some frames ahead and drops others. */
#include "steps.h"

#define GUESSES 5

/* The count that ends in this byte and is nearest to the last. */
static uint32_t counted(const sender *from, uint8_t sequence) {
    uint32_t step = (sequence - from->sequence.last) & 255;
    return from->sequence.last + step - (step < 128 ? 0 : 256u);
}

static uint8_t code_step(coding *now, uint8_t skipped, uint8_t sequence) {
    const stream *s = now->stream;
    const sender *from = now->sender;
    uint8_t last = (uint8_t)from->sequence.last;
    question q;
    pose(&q, ASK_SEQUENCE_STEP, 0);
    given(&q, skipped);
    given(&q, s->key);
    given(&q, hash(s->key, from->last_stream));
    given(&q, (uint8_t)(s->sequence + s->sequence_step - last) >> 2);
    given(&q, (uint8_t)(from->sequence.left_off - last) >> 1);
    return (uint8_t)(last + mvc_ask_symbol(&now->model->mix, &q, 8, (uint8_t)(sequence - last)));
}

/* Offers each guess from the `first`. Returns which was right, or GUESSES. */
static uint32_t offer(coding *now, uint32_t first, uint8_t skipped, uint8_t *sequence) {
    model *m = now->model;
    const stream *s = now->stream;
    const sender *from = now->sender;
    const uint8_t guess[GUESSES] = {
        (uint8_t)(from->sequence.last + 1 + skipped),
        (uint8_t)next_unused(&from->sequence, from->sequence.last),
        (uint8_t)next_unused(&from->sequence, from->sequence.left_off),
        (uint8_t)(s->sequence + s->sequence_step),
        (uint8_t)(from->sequence.last + s->sequence_lead),
    };
    for (uint32_t outcome = first; outcome < GUESSES; outcome++) {
        uint32_t agreeing = 0;
        for (int i = 0; i < GUESSES; i++) agreeing |= (uint32_t)(guess[i] == guess[outcome]) << i;
        if (agreeing & ((1u << outcome) - 1)) continue;
        uint32_t asked = outcome << GUESSES | agreeing, situation = outcome * 2 + (skipped != 0);
        question q;
        pose(&q, ASK_SEQUENCE, (int)outcome);
        given(&q, hash(asked, from->sequence_history & 63));
        given(&q, hash3(situation, s->key, s->sequence_history & 7));
        given(&q, hash3(situation, s->key, from->last_stream));
        given(&q, hash3(asked, m->order_history & 1, is_used(&from->sequence, counted(from, guess[outcome]))));
        if (mvc_ask(&m->mix, &q, *sequence == guess[outcome])) {
            *sequence = guess[outcome];
            return outcome;
        }
    }
    *sequence = code_step(now, skipped, *sequence);
    return GUESSES;
}

uint8_t mvc_code_sequence(coding *now, uint8_t sequence) {
    model *m = now->model;
    stream *s = now->stream;
    sender *from = now->sender;
    uint8_t skipped = (uint8_t)(m->skipped - from->skipped), next = (uint8_t)(from->sequence.last + 1 + skipped);
    uint32_t outcome = 0;
    if (!from->heard)
        from->sequence.highest = from->sequence.last = sequence = (uint8_t)mvc_range_bits(m->mix.coder, 8, sequence);
    else if (!settled(from->in_sequence))
        note_answer(&from->in_sequence, !(outcome = offer(now, 0, skipped, &sequence)));
    else if (ask_settled(&m->mix, &from->in_sequence, sequence == next))
        sequence = next;
    else
        outcome = offer(now, 1, skipped, &sequence);

    s->sequence_step = (uint8_t)(sequence - s->sequence);
    s->sequence_lead = (uint8_t)(sequence - from->sequence.last);
    s->sequence = sequence;
    s->sequence_history = (uint8_t)(s->sequence_history << 3 | outcome);
    from->sequence_history = (uint8_t)(from->sequence_history << 3 | outcome);
    use_number(&from->sequence, counted(from, sequence), s->sequence_lead != 1);
    from->last_stream = (uint8_t)m->trail;
    from->skipped = m->skipped;
    from->heard = true;
    return sequence;
}
