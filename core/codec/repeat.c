/* Codes a frame that is a copy of a recent one, as comes of two routes from one sender. */
#include <string.h>

#include "steps.h"

static bool is_copy(const recent_frames *recent, const recent_frame *old, const uint8_t *bytes, size_t size) {
    const uint8_t *kept = recent->bytes + old->at;
    return old->size == size && kept[size - 1] == bytes[size - 1] && !memcmp(kept, bytes, size);
}

/* Lists the recent frames: those whose copy is awaited, oldest first, then the rest. Returns how many are awaited. */
static int line_up(recent_frame *line[RECENT], model *m) {
    int awaited = 0, rest = RECENT;
    for (uint32_t i = 0; i < RECENT; i++) {
        recent_frame *old = &m->recent.frames[(m->tick + i) % RECENT];
        line[old->awaited ? awaited++ : --rest] = old;
    }
    return awaited;
}

static bool ask_fresh(model *m, int awaited, bool fresh) {
    uint32_t state = (uint32_t)awaited << 1 | (m->recent.history & 1), last = previous_stream(m, 0)->key;
    question q;
    pose(&q, ASK_REPEAT, awaited > 0);
    given(&q, hash(state, m->recent.history != 0));
    given(&q, hash(state, last));
    given(&q, hash3(state, last, previous_stream(m, 1)->key));
    return note_answer(&m->recent.unrepeated, mvc_ask(&m->mix, &q, fresh));
}

size_t mvc_code_repeat(model *m, uint8_t bytes[MAX_FRAME], size_t size) {
    recent_frames *recent = &m->recent;
    const recent_frame *original = NULL;
    for (int i = 0; encoding(m) && i < RECENT && !original; i++)
        if (is_copy(recent, &recent->frames[i], bytes, size)) original = &recent->frames[i];
    bool rare = settled(recent->unrepeated);
    if (rare && ask_settled(&m->mix, &recent->unrepeated, !original)) return 0;
    recent_frame *line[RECENT];
    int awaited = line_up(line, m), turn = 0;
    bool repeat = rare || !ask_fresh(m, awaited, !original);
    recent->history = (uint8_t)(recent->history << 1 | repeat);
    if (!repeat) return 0;

    for (; turn < RECENT - 1; turn++) {
        uint32_t shared = hash((uint32_t)turn, (uint32_t)awaited),
                 own = hash(shared, m->streams[line[turn]->stream].key);
        if (mvc_ask_flag(&m->mix, ASK_REPEAT_OF, turn < awaited, own, shared, line[turn] == original)) break;
    }
    recent_frame *old = line[turn];
    for (int i = 0; i <= turn && i < awaited; i++) line[i]->awaited &= i < turn && turn >= awaited;
    m->streams[old->stream].repeat_history |= 1;
    memcpy(bytes, recent->bytes + old->at, old->size);
    return old->size;
}

void mvc_remember_frame(model *m, stream *s, const uint8_t *bytes, size_t size) {
    recent_frames *recent = &m->recent;
    size_t at = recent->at + size <= m->size->recent ? recent->at : 0;
    for (recent_frame *old = recent->frames; old < recent->frames + RECENT; old++)
        if (old->at < at + size && at < (size_t)old->at + old->size) *old = (recent_frame){0};
    memcpy(recent->bytes + at, bytes, size);
    recent->at = (uint16_t)(at + size);
    /* A new stream is likely to come twice if the last frames did. */
    bool awaited = s->frames ? s->repeat_history & 3 : recent->history & 3;
    recent->frames[m->tick % RECENT] = (recent_frame){(uint16_t)at, (uint16_t)size, (uint8_t)(s - m->streams), awaited};
    s->repeat_history = (uint8_t)(s->repeat_history << 1);
}
