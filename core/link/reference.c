#include "reference.h"

#include "../mavlink/checksum.h"

#define NAMES 120u      /* 15 for each place, which takes one in REFERENCE_AGE: none returns within a lifetime */
#define STAMPS_ERR 2.0f /* in the stream, on the old side, by less than this */

static const reference ZEROS = {.name = NO_REFERENCE};

static uint32_t folded(uint64_t stream) { return (uint32_t)(stream ^ stream >> 32); }
static uint8_t byte_of(const reference *known, size_t at) { return at < sizeof known->frame ? known->frame[at] : 0; }

static uint32_t zigzag(uint32_t step) { return step << 1 ^ -(step >> 31); }
static uint32_t unzigzag(uint32_t value) { return value >> 1 ^ -(value & 1); }

/* Doing it twice gives the frame back, whatever its checksum was. */
static void mask_checksum(uint8_t *frame) {
    size_t end = mavlink_header(frame) + mavlink_length(frame);
    uint16_t mask = mavlink_sum_byte(mavlink_sum(frame + 1, end - 1), 0);
    put(frame + end, load(frame + end, MAVLINK_CHECKSUM) ^ mask, MAVLINK_CHECKSUM);
}

/* The place of that state's newest reference, or REFERENCES. */
static size_t place_of(const references_out *r, uint64_t stream) {
    for (uint32_t back = 1; stream && back < REFERENCES && back <= r->count; back++)
        if (r->streams[(r->count - back) % REFERENCES] == folded(stream)) return (r->count - back) % REFERENCES;
    return REFERENCES;
}

static uint32_t ticks(float seconds) { return (uint32_t)(us(seconds) / STAMP_TICK); }

static bool is_recent(const references_out *r, size_t place, uint32_t stamp) {
    return place < REFERENCES && r->all.kept[place].name &&
           precedes(stamp, r->all.kept[place].label.stamp + ticks(REFERENCE_AGE));
}

uint8_t reference_offer(references_out *r, const uint8_t *frame, uint64_t stream, labels label, uint32_t position) {
    size_t next = r->count % REFERENCES;
    if (r->pending || !stream || is_recent(r, place_of(r, stream), label.stamp) || is_recent(r, next, label.stamp) ||
        is_recent(r, (next + 1) % REFERENCES, label.stamp))
        return 0;
    size_t last = r->all.kept[next].name;
    uint8_t name = (uint8_t)(NO_REFERENCE + REFERENCES + (last ? (last - NO_REFERENCE) % NAMES : next));
    reference_keep(&r->all, name, frame, label);
    r->streams[next] = folded(stream);
    r->pending = position + 1;
    return name;
}

void reference_acked(references_out *r, uint32_t position) {
    if (!r->pending || position < r->pending) return;
    r->pending = 0;
    r->count++;
}

void reference_keep(references_in *r, uint8_t name, const uint8_t *frame, labels label) {
    reference *kept = &r->kept[name % REFERENCES];
    *kept = (reference){.label = label, .name = name};
    uint8_t masked[MAX_FRAME];
    mask_checksum(memcpy(masked, frame, mavlink_claimed_size(frame)));
    memcpy(kept->frame, masked, fewer(mavlink_claimed_size(frame), sizeof kept->frame));
}

uint8_t *reference_encode(uint8_t *out, const references_out *r, uint8_t *frame, uint64_t stream, labels label,
                          const labels *last) {
    size_t place = place_of(r, stream), size = mavlink_claimed_size(frame);
    const reference *known = place < REFERENCES ? &r->all.kept[place] : &ZEROS;
    if (label.stamp - known->label.stamp > ticks(REFERENCE_LIFETIME)) known = &ZEROS;
    out = put(out, known->name, 1);
    out = put_varint(out, last ? zigzag(label.number - last->number) : label.number - known->label.number);
    out = put_varint(out, last ? zigzag(label.stamp - last->stamp) : label.stamp);
    mask_checksum(frame);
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

size_t reference_decode(uint8_t frame[MAX_FRAME], labels *label, const labels *last, const references_in *r,
                        uint8_t name, reader *in) {
    const reference *known = name == NO_REFERENCE ? &ZEROS : &r->kept[name % REFERENCES];
    label->number = last ? last->number + unzigzag(take_varint(in)) : known->label.number + take_varint(in);
    label->stamp = last ? last->stamp + unzigzag(take_varint(in)) : take_varint(in);
    size_t size = MAVLINK_SIZED_BY;
    uint32_t differs = 0;
    for (size_t at = 0; at < size; at++) {
        differs = at % 8 ? differs >> 1 : take(in, 1);
        frame[at] = differs & 1 ? (uint8_t)take(in, 1) : byte_of(known, at);
        if (at + 1 == MAVLINK_SIZED_BY) size = mavlink_claimed_size(frame);
    }
    bool expired = known != &ZEROS && label->stamp - known->label.stamp > ticks(REFERENCE_LIFETIME + STAMPS_ERR);
    if (known->name != name || expired || mavlink_size(frame, size) != size) return 0;
    mask_checksum(frame);
    return size;
}
