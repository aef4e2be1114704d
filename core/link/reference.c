#include "reference.h"

#include "../mavlink/header.h"

#define NAMES 120u /* so many times REFERENCE_AGE / REFERENCES pass before one returns, which no beacon outlives */

static const reference ZEROS = {.name = NO_REFERENCE};

static uint32_t folded(uint64_t stream) { return (uint32_t)(stream ^ stream >> 32); }
static uint8_t byte_of(const reference *known, size_t at) { return at < sizeof known->frame ? known->frame[at] : 0; }

/* The place of that state's newest reference, or REFERENCES. */
static size_t place_of(const references_out *r, uint64_t stream) {
    for (uint32_t back = 1; stream && back < REFERENCES && back <= r->count; back++)
        if (r->of[(r->count - back) % REFERENCES].stream == folded(stream)) return (r->count - back) % REFERENCES;
    return REFERENCES;
}

static bool is_recent(const references_out *r, size_t place, uint32_t stamp) {
    return place < fewer(r->count, REFERENCES) &&
           precedes(stamp, r->of[place].stamp + (uint32_t)(us(REFERENCE_AGE) / STAMP_TICK));
}

uint8_t reference_offer(references_out *r, const uint8_t *frame, uint64_t stream, labels label, uint32_t position) {
    size_t next = r->count % REFERENCES;
    if (r->pending || !stream || is_recent(r, place_of(r, stream), label.stamp) ||
        is_recent(r, (next + 1) % REFERENCES, label.stamp))
        return 0;
    uint8_t name = (uint8_t)(NO_REFERENCE + REFERENCES + r->count % NAMES);
    reference_keep(&r->all, name, frame, label.number);
    r->of[next].stream = folded(stream);
    r->of[next].stamp = label.stamp;
    r->pending = position + 1;
    return name;
}

void reference_acked(references_out *r, uint32_t position) {
    if (!r->pending || position < r->pending) return;
    r->pending = 0;
    r->count++;
}

void reference_keep(references_in *r, uint8_t name, const uint8_t *frame, uint32_t number) {
    reference *kept = &r->kept[name % REFERENCES];
    *kept = (reference){.number = number, .name = name};
    memcpy(kept->frame, frame, fewer(mavlink_claimed_size(frame), sizeof kept->frame));
}

uint8_t *reference_encode(uint8_t *out, const references_out *r, const uint8_t *frame, uint64_t stream, labels label) {
    size_t place = place_of(r, stream), size = mavlink_claimed_size(frame);
    const reference *known = place < REFERENCES ? &r->all.kept[place] : &ZEROS;
    out = put_varint(put_varint(put(out, known->name, 1), label.number - known->number), label.stamp);
    for (size_t at = 0; at < size; at += 8) {
        uint8_t *differs = out++;
        *differs = 0;
        for (size_t i = at; i < fewer(at + 8, size); i++) {
            set_bit(differs, i % 8, frame[i] != byte_of(known, i));
            if (bit(differs, i % 8)) *out++ = frame[i];
        }
    }
    return out;
}

size_t reference_decode(uint8_t frame[MAX_FRAME], labels *label, const references_in *r, uint8_t name, reader *in) {
    const reference *known = name == NO_REFERENCE ? &ZEROS : &r->kept[name % REFERENCES];
    label->number = known->number + take_varint(in);
    label->stamp = take_varint(in);
    size_t size = MAVLINK_SIZED_BY;
    uint32_t differs = 0;
    for (size_t at = 0; at < size; at++) {
        differs = at % 8 ? differs >> 1 : take(in, 1);
        frame[at] = differs & 1 ? (uint8_t)take(in, 1) : byte_of(known, at);
        if (at + 1 == MAVLINK_SIZED_BY) size = mavlink_claimed_size(frame);
    }
    return known->name == name && mavlink_size(frame, size) == size ? size : 0;
}
