/* Codes a numeric field: whether it changed, and if so its new value, which its channel then learns. */
#include "grid.h"
#include "linear.h"
#include "prior.h"
#include "residual.h"
#include "steps.h"
#include "value.h"

#define MAX_SEARCHES 2 /* for sources in one frame, which bounds its time */

static int64_t grain_of(const channel *c, int64_t value) {
    return c->point == FLOAT_POINT ? float_grain(value) : WHOLE;
}

static bool ask_changed(coding *now, const number *n, uint32_t owner, bool changed) {
    const channel *c = n->channel;
    int64_t grain = grain_of(c, c->past[0]), step = mvc_grid(c, grain).step;
    int lately = bits_set(c->history & 0xFFFF);
    uint32_t moved = c->source.channel ? 1u + (n->made.feature[OF_SOURCE] != 0) : 0;
    int odds = mvc_odds_of_change(c, &n->made, step ? step : grain);
    question q;
    pose(&q, ASK_CHANGED, 1 + (lately > 3) + (lately > 12) + (lately > 15) + 4 * (c->point == FLOAT_POINT));
    given(&q, owner + (now->changes & 3) * 4 + moved);
    given(&q, owner + (uint32_t)within(odds >> 8, -4, 6));
    given(&q, owner + (uint32_t)__builtin_ctz(c->history | 1u << 31));
    hint(&q, odds);
    return mvc_ask(n->mix, &q, changed);
}

static bool code_changed(coding *now, const number *n, uint32_t owner, bool changed) {
    channel *c = n->channel;
    if (!c) {
        uint32_t age = (uint32_t)top_bit32(now->stream->frames), own = hash3(owner, now->changes & 1, !age);
        return mvc_ask_flag(n->mix, ASK_CHANGED, 0, own, age * 8 + (now->changes & 7), changed);
    }
    changed = settled(c->changing) ? ask_settled(n->mix, &c->changing, changed)
                                   : note_answer(&c->changing, ask_changed(now, n, owner, changed));
    c->history = c->history << 1 | changed;
    return changed;
}

static void learn(coding *now, number *n) {
    channel *c = n->channel;
    channels *all = &now->model->channels;
    mvc_grid_learn(c, n->bits, n->value);
    int64_t grain = grain_of(c, n->value), step = mvc_grid(c, grain).step;
    if (step && c->changes > 3) grain = step;
    int miss = lg(magnitude(n->value - n->made.value[n->made.best]) + grain / 2) - c->cost[n->made.best];
    now->stir += (within(miss + OCTAVE / 2, -2 * OCTAVE, 4 * OCTAVE) - now->stir) / 2;
    mvc_channel_learn(all, c, &n->made, n->value, grain);
    if (c->source.wait || now->searches == MAX_SEARCHES) return;
    now->searches++;
    mvc_find_source(all, c);
}

static outlook first_outlook(const coding *now, const uint8_t *slot, field f) {
    if (f.size > 1 && slot[1]) return (outlook){slot[1], BY_LAST};
    const field_prior *known = prior_from(place_of(now, f));
    return prior_holds(known) && known->place == place_of(now, f) ? known->first : (outlook){0};
}

uint64_t mvc_code_number(coding *now, uint8_t *slot, uint32_t owner, field f, guide advice, uint64_t before,
                         uint64_t bits) {
    model *m = now->model;
    uint32_t clock = (uint32_t)now->sender->clock;
    number n;
    n.mix = &m->mix;
    n.channel = find_channel(&m->channels, *slot, owner);
    n.stir = now->stir;
    n.bits = bits;
    if (n.channel) mvc_forecast(&n.made, &m->channels, n.channel, advice, clock);
    bool changed = code_changed(now, &n, owner, bits != before);
    now->changes = now->changes << 1 | changed;
    if (!changed) return before;

    if (!n.channel) {
        *slot = mvc_channel_open(&m->channels, owner, first_outlook(now, slot, f), f, before, m->tick);
        n.channel = &m->channels.channel[*slot];
        n.channel->time = clock;
        if (f.quantity && advice.given) n.channel->guided = advice.value;
        mvc_forecast(&n.made, &m->channels, n.channel, advice, clock);
    }
    n.channel->used = (uint16_t)m->tick;
    int64_t last;
    bool last_known = to_linear(&last, before, f), fits = to_linear(&n.value, bits, f);
    if (f.kind == FLOAT || f.size == 8)
        if (!ask_usual(n.mix, &n.channel->fitting, ASK_NUMERIC, 0, owner + last_known, last_known, fits))
            return mvc_code_novel(now, f, (guide){0}, before, bits);

    n.bits = f.kind == FLOAT ? mvc_code_float(&n, before) : mvc_code_integer(&n, last_known) & mask_of(f);
    to_linear(&n.value, n.bits, f);
    mvc_observe_change(place_of(now, f), n.channel->changes, &n.made, n.value);
    learn(now, &n);
    int size = n.channel->step_size / (OCTAVE / 4);
    if (f.size > 1) slot[1] = (uint8_t)(n.channel->changes > 1 || !slot[1] ? size : (2 * slot[1] + size + 1) / 3);
    return n.bits;
}
