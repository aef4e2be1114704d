/* Codes the link's two steps: how many frames it skipped before this one, and how far its time moved.
 *
 * The first gives the frame its place in the link's count. A link serves several queues by turns, so a place that is
 * not the next is coded against the nearest of a few likely ones. */
#include "steps.h"

#define TICK 16000      /* microseconds */
#define LONGEST_WAIT 40 /* ticks that are told apart */
#define MODELLED_BITS 4
#define BASES 3
#define LONGEST_GAP 8 /* of dropped frames, past which a step is a jump to another queue */

enum { LABEL_NUMBER, LABEL_STAMP };

typedef struct {
    uint32_t which;
    label_history *past;
    uint32_t sign; /* what the frame shows of it */
} label_guess;

static void pose_label(question *q, const coding *now, const label_guess *g, topic about, uint32_t asked) {
    const label_history *past = g->past;
    uint32_t own = now->stream ? now->stream->key : 0, state = now->model->tick ? 1u + (past->count > 1) : 0;
    asked = asked * 2 + g->which;
    pose(q, about, (int)g->which);
    given(q, hash3(asked, own, previous_stream(now->model, 1)->key));
    given(q, hash3(asked, g->sign, state));
    given(q, hash3(asked, past->bases & 15u, state + 4 * (uint32_t)(lg32(past->zeros) / (OCTAVE / 2))));
    given(q, about == ASK_LABEL ? hash3(asked, own, past->bases & 3u) : hash(asked, past->distance));
}

static bool ask_label(const coding *now, const label_guess *g, uint32_t asked, bool answer) {
    question q;
    pose_label(&q, now, g, ASK_LABEL, asked);
    return mvc_ask(&now->model->mix, &q, answer);
}

static bool code_usual(const coding *now, const label_guess *g, bool usual) {
    label_history *past = g->past;
    if (settled(past->count > 1 ? past->zeros / 4 : past->zeros))
        return ask_settled(&now->model->mix, &past->zeros, usual);
    return note_answer(&past->zeros, ask_label(now, g, 0, usual));
}

/* A distance that is not zero: its sign, the place of its top bit, the next few bits, and the rest raw. */
static uint32_t code_distance(const coding *now, const label_guess *g, uint32_t base, uint32_t distance) {
    mixer *mix = &now->model->mix;
    question q;
    pose_label(&q, now, g, ASK_LABEL_STEP, base);
    bool negative = mvc_ask(mix, &q, distance >> 31);
    uint32_t size = negative ? 0u - distance : distance;
    int top = 0;
    for (;; top++) {
        for (int i = 0; i < q.contexts; i++) q.context[i] = hash(q.context[i], negative);
        if (top == 31 || !mvc_ask(mix, &q, size >> top > 1)) break;
    }
    int raw = top > 2 * MODELLED_BITS ? top : greater(top - MODELLED_BITS, 0);
    uint32_t coded = 1u << top | mvc_ask_symbol(mix, &q, top - raw, size >> raw) << raw;
    coded |= (uint32_t)mvc_range_bits(mix->coder, raw, size);
    if (g->past->count < 2) g->past->count++;
    return g->past->distance = negative ? 0u - coded : coded;
}

/* An earlier base is preferred, unless a later one is much nearer. */
static uint32_t nearest_base(const uint32_t bases[BASES], uint32_t place) {
    uint32_t best = 0;
    for (uint32_t i = 1; i < BASES; i++) {
        int64_t least = magnitude((int32_t)(place - bases[best]));
        if (least >= 4 && 4 * magnitude((int32_t)(place - bases[i])) < least) best = i;
    }
    return best;
}

int32_t mvc_code_skipped(coding *now, int32_t number) {
    model *m = now->model;
    numbering *places = &m->places;
    stream *s = now->stream;
    uint32_t next = places->last + 1, place = next + (uint32_t)number, base = 0;
    uint32_t due = s && s->frames ? s->place + s->place_step : places->highest + 1;
    const uint32_t bases[BASES] = {next_unused(places, places->last), next_unused(places, places->left_off), due};
    uint32_t lead = (uint32_t)within((int32_t)(due - bases[0]), -4, 12);
    label_guess g = {LABEL_NUMBER, &m->numbers, lead * 8 + 4u * (due == bases[1]) + (s ? m->order_history & 1u : 2)};
    if (code_usual(now, &g, place == bases[0])) {
        place = bases[0];
    } else {
        uint32_t wanted = nearest_base(bases, place);
        while (base < BASES - 1 && !ask_label(now, &g, 1 + base, base == wanted)) base++;
        bool exact = base && ask_label(now, &g, BASES + base, place == bases[base]);
        place = bases[base] + (exact ? 0 : code_distance(now, &g, base, place - bases[base]));
        g.past->bases = (uint8_t)((uint32_t)g.past->bases << 2 | (base + 1));
    }
    m->jumped = base || place - bases[0] > LONGEST_GAP;
    use_number(places, place, m->jumped);
    if (s) {
        s->place_step = s->frames ? place - s->place : 0;
        s->place = place;
    }
    m->skipped = (uint8_t)(m->skipped + place - next);
    return (int32_t)(place - next);
}

int32_t mvc_code_stamp(coding *now, int32_t stamp) {
    model *m = now->model;
    uint32_t ticks = now->stream ? ((uint32_t)now->sender->clock - now->sender->stamped + TICK / 2) / TICK : 0;
    label_guess g = {LABEL_STAMP, &m->stamps, (ticks < LONGEST_WAIT ? ticks : LONGEST_WAIT) * 2 + m->jumped};
    if (code_usual(now, &g, !stamp)) return 0;
    for (sender *from = m->senders; from < m->senders + m->sender_count; from++) from->stamped = (uint32_t)from->clock;
    return (int32_t)code_distance(now, &g, 0, (uint32_t)stamp);
}
