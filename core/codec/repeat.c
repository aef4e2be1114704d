/* Codes a frame that is a copy of a recent one, as comes of two routes from one sender. */
#include <string.h>

#include "steps.h"

static recent_frame *aged(model *m, int age) { return &m->recent[(m->tick - 1 - (uint32_t)age) % RECENT]; }

/* Lists the recent frames: those whose copy is awaited, oldest first, then the rest. Returns how many are awaited. */
static int line_up(recent_frame *line[RECENT], model *m) {
    int awaited = 0, rest = RECENT;
    for (int age = RECENT - 1; age >= 0; age--) {
        recent_frame *old = aged(m, age);
        line[old->awaited ? awaited++ : --rest] = old;
    }
    return awaited;
}

size_t mvc_code_repeat(model *m, uint8_t bytes[MAX_FRAME], size_t size) {
    recent_frame *line[RECENT];
    int awaited = line_up(line, m), place = 0;
    while (encoding(m) && place < RECENT && (line[place]->size != size || memcmp(line[place]->bytes, bytes, size)))
        place++;

    uint32_t state = (uint32_t)awaited << 1 | (m->repeat_history & 1);
    question q;
    pose(&q, ASK_REPEAT, awaited > 0, 5);
    given(&q, state);
    given(&q, hash(state, (uint32_t)m->trail & 0xFF));
    given(&q, hash(state, (uint32_t)m->trail & 0xFFFF));
    hint(&q, -OCTAVE, awaited ? 0 : 64);
    bool repeat = mvc_ask(&m->mix, &q, place < RECENT);
    m->repeat_history = (uint8_t)(m->repeat_history << 1 | repeat);
    if (!repeat) return 0;

    int turn = 0;
    for (; turn < RECENT - 1; turn++) {
        uint32_t shared = hash((uint32_t)turn, (uint32_t)awaited);
        if (mvc_ask_flag(&m->mix, ASK_REPEAT_OF, turn < awaited, hash(shared, line[turn]->stream), shared, 0,
                         turn == place))
            break;
    }
    recent_frame *old = line[turn];
    for (int i = 0; i <= turn && i < awaited; i++) line[i]->awaited &= i < turn && turn >= awaited;
    m->streams[old->stream].repeat_history |= 1;
    memcpy(bytes, old->bytes, old->size);
    return old->size;
}

void mvc_remember_frame(model *m, stream *s, const uint8_t *bytes, size_t size) {
    recent_frame *slot = &m->recent[m->tick % RECENT];
    memcpy(slot->bytes, bytes, size);
    slot->size = (uint16_t)size;
    slot->stream = (uint8_t)(s - m->streams);
    slot->awaited = s->repeat_history & 3;
    s->repeat_history = (uint8_t)(s->repeat_history << 1);
}
