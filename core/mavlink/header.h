/* Reads a MAVLink frame where it lies. All but mavlink_size and mavlink_claimed_size need a whole frame.
 *
 *   MAVLink 1:  FE length sequence system component id(1)                  payload checksum(2)
 *   MAVLink 2:  FD length incompat compat sequence system component id(3)  payload checksum(2) [signature(13)]
 */
#ifndef MAVLINK_HEADER_H
#define MAVLINK_HEADER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAVLINK_V1 0xFE
#define MAVLINK_V2 0xFD
#define MAVLINK_HEADER_V1 6u
#define MAVLINK_HEADER_V2 10u
#define MAVLINK_CHECKSUM 2u
#define MAVLINK_SIGNATURE 13u
#define MAVLINK_FLAG_SIGNED 1
#define MAVLINK_MAX_PAYLOAD 255
#define MAVLINK_MAX_FRAME 280
#define MAVLINK_SIZED_BY 3u /* the first bytes, which give the size */

static inline bool mavlink_starts(uint8_t byte) { return byte == MAVLINK_V1 || byte == MAVLINK_V2; }
static inline bool mavlink_v2(const uint8_t *frame) { return frame[0] == MAVLINK_V2; }
static inline bool mavlink_signed(const uint8_t *frame) { return mavlink_v2(frame) && frame[2] & MAVLINK_FLAG_SIGNED; }
static inline size_t mavlink_header(const uint8_t *frame) {
    return mavlink_v2(frame) ? MAVLINK_HEADER_V2 : MAVLINK_HEADER_V1;
}

static inline uint8_t mavlink_length(const uint8_t *frame) { return frame[1]; }
static inline const uint8_t *mavlink_payload(const uint8_t *frame) { return frame + mavlink_header(frame); }
static inline uint8_t mavlink_sequence(const uint8_t *frame) { return frame[mavlink_v2(frame) ? 4 : 2]; }
static inline uint8_t mavlink_system(const uint8_t *frame) { return frame[mavlink_v2(frame) ? 5 : 3]; }
static inline uint8_t mavlink_component(const uint8_t *frame) { return frame[mavlink_v2(frame) ? 6 : 4]; }
static inline uint32_t mavlink_id(const uint8_t *frame) {
    return mavlink_v2(frame) ? frame[7] | (uint32_t)frame[8] << 8 | (uint32_t)frame[9] << 16 : frame[5];
}

/* The size that the first MAVLINK_SIZED_BY bytes of a frame give it. */
static inline size_t mavlink_claimed_size(const uint8_t *bytes) {
    return mavlink_header(bytes) + bytes[1] + MAVLINK_CHECKSUM + (mavlink_signed(bytes) ? MAVLINK_SIGNATURE : 0);
}

/* The size of the frame that starts these bytes; 0 if there is none, or it is cut short. */
static inline size_t mavlink_size(const uint8_t *bytes, size_t available) {
    if (available < MAVLINK_SIZED_BY || !mavlink_starts(bytes[0])) return 0;
    size_t size = mavlink_claimed_size(bytes);
    return size <= available ? size : 0;
}

#endif
