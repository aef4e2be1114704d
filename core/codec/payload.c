/* Codes a payload field by field, against its stream's last one. */
#include <string.h>

#include "steps.h"

#define CLOCK_LIMIT ((uint64_t)1 << 44) /* microseconds; a later time is a date, not the time since boot */
#define CLOCK_SETBACK 30000000
#define LEAST_NOISE 24 /* bytes, of which fewer are always modelled */
#define MOST_NOISY 5   /* so that noise is modelled once in 2^5 frames, to see whether it has ended */

enum { DIFFERS_LATER, DIFFERS_AT_FIRST, DIFFERS_FROM_SIBLING };

static uint32_t owner_of(const stream *s, field f) {
    return (s->key + ((uint32_t)f.offset << 8 | (uint32_t)f.size << 4 | f.kind) * 2 * SPREAD) | 1;
}

static bool differs(const coding *now, field f, const uint8_t *payload) {
    const uint8_t *old = now->old + f.offset, *fresh = payload + f.offset;
    return f.kind == TEXT || f.kind == BYTES ? memcmp(old, fresh, f.size) != 0
                                             : load(old, f.size) != load(fresh, f.size);
}

/* A quiet field has not changed for as long as a channel remembers. One answer covers all of a frame's. */
static bool is_quiet(const coding *now, field f) {
    if (now->stream->frames < 2 || f.kind >= TEXT) return false;
    const channel *c = find_channel(&now->model->channels, now->slots[f.offset], owner_of(now->stream, f));
    return !c || !c->history;
}

static void set_clock(sender *from, field f, uint64_t time) {
    if (time >= CLOCK_LIMIT) return;
    int64_t clock = (int64_t)time * (f.kind == MILLISECONDS ? 1000 : 1);
    if (clock > from->clock || (clock && clock < from->clock - CLOCK_SETBACK)) from->clock = clock;
}

/* For a field with no channel: text, and every field of a stream's first frame. */
static bool code_differs(coding *now, field f, const uint8_t *payload) {
    const stream *s = now->stream;
    int variant = s->frames ? DIFFERS_LATER : s->key == hash(s->id, 0) ? DIFFERS_AT_FIRST : DIFFERS_FROM_SIBLING;
    uint32_t own = hash(place_of(now, f), now->changes & 1);
    uint32_t shared = hash3(f.kind, now->changes & 7, all_zero(now->old + f.offset, f.size));
    bool changed = mvc_ask_flag(&now->model->mix, ASK_DIFFERS, variant, own, shared, differs(now, f, payload));
    now->changes = now->changes << 1 | changed;
    return changed;
}

/* Returns whether the stream's noise is to go raw this time, and if so codes it. */
static bool code_noise(coding *now, uint8_t *payload, int offset, int size) {
    range_coder *coder = now->model->mix.coder;
    if (!now->stream->raw_frames || size < LEAST_NOISE) return false;
    now->stream->raw_frames--;
    uint8_t *bytes = payload + offset;
    int used = used_size(bytes, size), before = used_size(now->old + offset, size);
    bool same = mvc_ask_flag(&now->model->mix, ASK_USUAL, USUAL_NOISE, now->stream->key, 0, used == before);
    used = same ? before : lesser((int)mvc_range_bits(coder, 8, (uint64_t)used), size);
    for (int i = 0; i < size; i++) bytes[i] = i < used ? (uint8_t)mvc_range_bits(coder, 8, bytes[i]) : 0;
    return true;
}

/* Bytes are noise if modelling them, since the coder had `spent` so much, saved next to nothing. */
static void judge_noise(coding *now, const uint8_t *bytes, int size, uint32_t spent) {
    stream *s = now->stream;
    int used = used_size(bytes, size);
    if (used < LEAST_NOISE) return;
    bool noise = mvc_range_spent(now->model->mix.coder) - spent > (uint32_t)used * 8 * (OCTAVE - OCTAVE / 64);
    s->noisy = (uint8_t)(noise ? lesser(s->noisy + 1, MOST_NOISY + 2) : 0);
    s->raw_frames = (uint8_t)((1 << s->noisy >> 2) - (s->noisy > 1));
}

static void code_bytes(coding *now, field f, uint8_t *payload) {
    uint8_t *bytes = payload + f.offset;
    if (!code_differs(now, f, payload) || (f.kind == BYTES && code_noise(now, payload, f.offset, f.size))) return;
    uint32_t spent = mvc_range_spent(now->model->mix.coder);
    mvc_code_text(now, f, bytes);
    if (f.kind == BYTES) judge_noise(now, bytes, f.size, spent);
}

static void code_field(coding *now, field f, uint8_t *payload) {
    stream *s = now->stream;
    if (f.kind == TEXT || f.kind == BYTES) {
        code_bytes(now, f, payload);
        return;
    }
    uint64_t before = load(now->old + f.offset, f.size), bits = load(payload + f.offset, f.size);
    if (f.kind == SETTING)
        bits = mvc_code_setting(now, (uint32_t)before, (uint32_t)bits);
    else if (s->frames)
        bits = mvc_code_number(now, &now->slots[f.offset], owner_of(s, f), f, mvc_guide(now, f, payload), before, bits);
    else if (code_differs(now, f, payload))
        bits = mvc_code_novel(now, f, mvc_guide(now, f, payload), before, bits);
    store(payload + f.offset, f.size, bits);
    if (f.quantity && (bits != before || !s->frames)) mvc_quantity_learn(now->sender, f, bits);
    now->setting_type = (uint32_t)bits;
    if (f.kind == MILLISECONDS || f.kind == MICROSECONDS) set_clock(now->sender, f, bits);
}

static void code_fields(coding *now, const field *fields, int count, uint8_t *payload) {
    stream *s = now->stream;
    bool quiet[MAX_PAYLOAD], any_quiet = false, asleep = true;
    for (int i = 0; i < count; i++) {
        quiet[i] = fields[i].offset < s->shape.size && is_quiet(now, fields[i]);
        any_quiet |= quiet[i];
        asleep = asleep && !(quiet[i] && encoding(now->model) && differs(now, fields[i], payload));
    }
    if (any_quiet) {
        uint32_t shared = hash((uint32_t)top_bit32(s->frames), (uint32_t)bits_set(s->wake_history));
        asleep = ask_usual(&now->model->mix, &s->asleep, ASK_WAKE, 0, s->key, shared, asleep);
        s->wake_history = (uint8_t)(s->wake_history << 1 | !asleep);
    }
    for (int i = 0; i < count; i++)
        if (fields[i].offset < s->shape.size && !(quiet[i] && asleep)) code_field(now, fields[i], payload);
}

/* The bytes past the defined fields. */
static void code_undefined(coding *now, field *fields, uint8_t *payload) {
    const stream *s = now->stream;
    uint8_t *bytes = payload + s->defined_size;
    int size = s->shape.size - s->defined_size;
    if (size <= 0 || code_noise(now, payload, s->defined_size, size)) return;
    uint32_t spent = mvc_range_spent(now->model->mix.coder);
    code_fields(now, fields, mvc_guess_fields(fields, now), payload);
    judge_noise(now, bytes, size, spent);
    if (s->frames) mvc_guess_learn(now, payload);
}

void mvc_code_payload(coding *now, uint8_t payload[PAYLOAD_ROOM]) {
    stream *s = now->stream;
    field fields[MAX_PAYLOAD];
    mvc_hold_payload(now);
    if (!encoding(now->model)) memcpy(payload, now->old, s->shape.size);
    code_fields(now, fields, mvc_layout_fields(fields, s->layout), payload);
    code_undefined(now, fields, payload);
    if (s->room > s->shape.size) memset(payload + s->shape.size, 0, (size_t)(s->room - s->shape.size));
    mvc_motion_learn(now, payload);
    memcpy(now->old, payload, s->room);
    if (!s->frames) s->instance = mvc_instance(s->layout, payload);
}
