#include "frame.h"

#include <string.h>

void mvc_frame_read(frame *f, const uint8_t *bytes) {
    f->v2 = mavlink_v2(bytes);
    f->length = mavlink_length(bytes);
    f->sequence = mavlink_sequence(bytes);
    f->system = mavlink_system(bytes);
    f->component = mavlink_component(bytes);
    f->id = mavlink_id(bytes);
    if (f->v2) {
        f->incompatible = bytes[2];
        f->compatible = bytes[3];
    }
    memcpy(f->payload, mavlink_payload(bytes), f->length);
    const uint8_t *end = mavlink_payload(bytes) + f->length;
    f->checksum = (uint16_t)load(end, 2);
    if (mavlink_signed(bytes)) {
        f->link = end[2];
        f->timestamp = load(end + 3, 6);
        f->signature = load(end + 9, 6);
    }
}

static size_t write_header(uint8_t *bytes, const frame *f) {
    *bytes++ = f->v2 ? MAVLINK_V2 : MAVLINK_V1;
    *bytes++ = f->length;
    if (f->v2) {
        *bytes++ = f->incompatible;
        *bytes++ = f->compatible;
    }
    *bytes++ = f->sequence;
    *bytes++ = f->system;
    *bytes++ = f->component;
    store(bytes, f->v2 ? 3 : 1, f->id);
    return f->v2 ? MAVLINK_HEADER_V2 : MAVLINK_HEADER_V1;
}

size_t mvc_frame_write(uint8_t bytes[MAX_FRAME], const frame *f) {
    size_t size = write_header(bytes, f);
    memcpy(bytes + size, f->payload, f->length);
    size += f->length;
    store(bytes + size, 2, f->checksum);
    size += 2;
    if (!(f->incompatible & MAVLINK_FLAG_SIGNED)) return size;
    bytes[size] = f->link;
    store(bytes + size + 1, 6, f->timestamp);
    store(bytes + size + 7, 6, f->signature);
    return size + MAVLINK_SIGNATURE;
}

uint16_t mvc_frame_unseeded(const frame *f) {
    uint8_t header[MAVLINK_HEADER_V2];
    size_t size = write_header(header, f);
    uint16_t sum = mavlink_sum(header + 1, size - 1);
    for (size_t i = 0; i < f->length; i++) sum = mavlink_sum_byte(sum, f->payload[i]);
    return sum;
}
