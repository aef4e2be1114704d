/* Codes one frame: stream, sequence number, shape, payload, checksum and signature, in that order. */
#include <string.h>

#include "steps.h"

static uint8_t length_of(shape form, const uint8_t *payload) {
    uint8_t length = form.size;
    while (form.trimmed && length > 1 && !payload[length - 1]) length--;
    return length;
}

/* The stream's shape if the frame fits it, else the one likeliest to fit later frames too. */
static shape shape_of(const stream *s, const frame *f) {
    shape form = {f->v2, f->incompatible, f->compatible, f->link, s->shape.trimmed, s->shape.size};
    if (length_of(form, f->payload) == f->length) return form;
    form.trimmed = f->v2 && f->length && (f->length == 1 || f->payload[f->length - 1]);
    form.size = (uint8_t)(form.trimmed ? greater(f->length, greater(s->defined_size, form.size)) : f->length);
    return form;
}

static uint8_t code_shape_part(coding *now, int part, int bits, uint8_t before, uint8_t value) {
    mixer *mix = &now->model->mix;
    if (!mvc_ask_flag(mix, ASK_SHAPE, 0, hash(now->stream->key, (uint32_t)part),
                      hash((uint32_t)part, now->model->tick > 0), value != before))
        return before;
    question q;
    pose(&q, ASK_SHAPE, 1);
    given(&q, (uint32_t)part);
    given(&q, hash3((uint32_t)part, now->stream->id, before));
    return bits == 1 ? !before : (uint8_t)mvc_ask_symbol(mix, &q, bits, value);
}

static void code_shape(coding *now, frame *f) {
    stream *s = now->stream;
    shape *old = &s->shape, form = shape_of(s, f);
    bool usual = !memcmp(&form, old, sizeof form);
    if (!ask_usual(&now->model->mix, &s->shaped, ASK_USUAL, USUAL_SHAPE, s->key,
                   now->model->tick ? (uint32_t)lesser(s->frames, 2) + 4u * old->v2 : 3, usual)) {
        old->v2 = code_shape_part(now, 0, 1, old->v2, form.v2);
        old->incompatible = old->v2 ? code_shape_part(now, 1, 8, old->incompatible, form.incompatible) : 0;
        old->compatible = old->v2 ? code_shape_part(now, 2, 8, old->compatible, form.compatible) : 0;
        old->link = old->incompatible & MAVLINK_FLAG_SIGNED ? code_shape_part(now, 3, 8, old->link, form.link) : 0;
        old->trimmed = code_shape_part(now, 4, 1, old->trimmed, form.trimmed);
        old->size = code_shape_part(now, 5, 8, old->size, form.size);
    }
    f->v2 = old->v2;
    f->incompatible = old->incompatible;
    f->compatible = old->compatible;
    f->link = old->link;
}

static void code_checksum(coding *now, frame *f) {
    mixer *mix = &now->model->mix;
    stream *s = now->stream;
    uint16_t unseeded = mvc_frame_unseeded(f);
    bool usual = mavlink_sum_byte(unseeded, s->seed) == f->checksum;
    if (!ask_usual(mix, &s->summed, ASK_USUAL, USUAL_CHECKSUM, s->key, !s->frames && !s->layout->longest, usual)) {
        int seed = mavlink_extra_between(unseeded, f->checksum);
        if (!mvc_ask_flag(mix, ASK_USUAL, USUAL_SEED, s->key, 0, seed >= 0)) {
            f->checksum = (uint16_t)mvc_range_bits(mix->coder, 16, f->checksum);
            return;
        }
        s->seed = (uint8_t)mvc_range_bits(mix->coder, 8, (uint8_t)seed);
    }
    f->checksum = mavlink_sum_byte(unseeded, s->seed);
}

static void code_signature(coding *now, frame *f) {
    sender *from = now->sender;
    uint32_t owner = hash((uint32_t)(from - now->model->senders), 0) | 1;
    field timestamp = {.offset = MAX_PAYLOAD, .size = 6, .kind = UNSIGNED};
    if (from->signed_at)
        f->timestamp =
            mvc_code_number(now, from->signed_slot, owner, timestamp, (guide){0}, from->signed_at, f->timestamp);
    else
        f->timestamp = mvc_range_bits(now->model->mix.coder, 48, f->timestamp);
    from->signed_at = f->timestamp;
    f->signature = mvc_range_bits(now->model->mix.coder, 48, f->signature);
}

size_t mvc_code_frame(model *m, uint8_t bytes[MAX_FRAME], size_t size, mvc_label *label) {
    coding now = {.model = m};
    size_t repeated = mvc_code_repeat(m, bytes, size);
    if (repeated) {
        label->number = mvc_code_skipped(&now, label->number);
        label->stamp = mvc_code_stamp(&now, label->stamp);
        return repeated;
    }

    frame f = {0};
    if (encoding(m)) mvc_frame_read(&f, bytes);
    stream *s = now.stream = mvc_code_stream(m, &f);
    now.sender = &m->senders[s->sender];
    label->number = mvc_code_skipped(&now, label->number);
    f.system = s->system;
    f.component = s->component;
    f.id = s->id;
    f.sequence = mvc_code_sequence(&now, f.sequence);
    code_shape(&now, &f);
    mvc_code_payload(&now, f.payload);
    f.length = length_of(s->shape, f.payload);
    code_checksum(&now, &f);
    if (f.incompatible & MAVLINK_FLAG_SIGNED) code_signature(&now, &f);
    label->stamp = mvc_code_stamp(&now, label->stamp);

    if (!encoding(m)) size = mvc_frame_write(bytes, &f);
    mvc_remember_frame(m, s, bytes, size);
    if (s->frames < UINT16_MAX) s->frames++;
    m->tick++;
    return size;
}
