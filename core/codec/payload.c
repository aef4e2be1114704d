/* Codes a payload field by field, against its stream's last one. */
#include <string.h>

#include "steps.h"

#define CLOCK_LIMIT ((uint64_t)1 << 44) /* microseconds; a later time is a date, not the time since boot */
#define CLOCK_SETBACK 30000000

static uint32_t owner_of(const stream *s, field f) {
    return hash(s->key, (uint32_t)f.offset << 16 | (uint32_t)f.size << 8 | f.kind) | 1;
}

static bool differs(const stream *s, field f, const uint8_t *payload) {
    return memcmp(s->payload + f.offset, payload + f.offset, f.size) != 0;
}

/* A quiet field has not changed for as long as a channel remembers. One answer covers all of a frame's. */
static bool is_quiet(model *m, const stream *s, field f) {
    if (s->frames < 2 || f.kind >= TEXT) return false;
    const channel *c = find_channel(&m->channels, s->channel[f.offset], owner_of(s, f));
    return !c || !c->history;
}

static void set_clock(sender *from, field f, uint64_t time) {
    if (time >= CLOCK_LIMIT) return;
    int64_t clock = (int64_t)time * (f.kind == MILLISECONDS ? 1000 : 1);
    if (clock > from->clock || (clock && clock < from->clock - CLOCK_SETBACK)) from->clock = clock;
}

/* For a field with no channel: text, a parameter's value, and every field of a stream's first frame. */
static bool code_differs(coding *now, field f, const uint8_t *payload) {
    const stream *s = now->stream;
    uint32_t own = hash3(hash(s->id, f.offset), now->changes & 1, f.kind == SETTING ? now->name_end : 0);
    uint32_t shared = hash(f.kind, now->changes & 7);
    bool changed = mvc_ask_flag(&now->model->mix, ASK_DIFFERS, !s->frames, own, shared, 0, differs(s, f, payload));
    now->changes = now->changes << 1 | changed;
    return changed;
}

static void code_field(coding *now, field f, uint8_t *payload) {
    stream *s = now->stream;
    uint8_t *bytes = payload + f.offset;
    if (f.kind == TEXT || f.kind == BYTES) {
        if (code_differs(now, f, payload))
            mvc_code_text(now, f, bytes);
        else
            memcpy(bytes, s->payload + f.offset, f.size);
        return;
    }
    uint64_t before = load(s->payload + f.offset, f.size), bits = load(bytes, f.size);
    if (f.kind == SETTING)
        bits = mvc_code_word(now, f, before, bits);
    else if (s->frames)
        bits = mvc_code_number(now, &s->channel[f.offset], owner_of(s, f), f, mvc_guide(now, f, payload), before, bits);
    else
        bits = code_differs(now, f, payload) ? mvc_code_word(now, f, before, bits) : before;
    store(bytes, f.size, bits);
    now->setting_type = (uint32_t)bits;
    if (f.kind == MILLISECONDS || f.kind == MICROSECONDS) set_clock(now->sender, f, bits);
}

void mvc_code_payload(coding *now, uint8_t payload[PAYLOAD_ROOM]) {
    model *m = now->model;
    stream *s = now->stream;
    int count = s->field_count + mvc_guess_fields(s->fields + s->field_count, s);
    bool quiet[MAX_PAYLOAD], any_quiet = false, woken = false;
    for (int i = 0; i < count; i++) {
        quiet[i] = s->fields[i].offset < s->shape.size && is_quiet(m, s, s->fields[i]);
        any_quiet |= quiet[i];
        woken |= quiet[i] && differs(s, s->fields[i], payload);
    }
    if (any_quiet) {
        uint32_t shared = hash((uint32_t)top_bit(s->frames), (uint32_t)__builtin_popcount(s->wake_history));
        woken = mvc_ask_flag(&m->mix, ASK_WAKE, 0, s->key, shared, -3, woken);
        s->wake_history = (uint8_t)(s->wake_history << 1 | woken);
    }
    for (int i = 0; i < count; i++) {
        field f = s->fields[i];
        if (quiet[i] && !woken)
            memcpy(payload + f.offset, s->payload + f.offset, f.size);
        else if (f.offset < s->shape.size)
            code_field(now, f, payload);
    }
    memset(payload + s->shape.size, 0, PAYLOAD_ROOM - (size_t)s->shape.size);
    if (s->frames) mvc_guess_learn(s, payload);
    mvc_motion_learn(now, payload);
    memcpy(s->payload, payload, PAYLOAD_ROOM);
}
