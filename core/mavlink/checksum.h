/* MAVLink's checksum (CRC-16/MCRF4XX). It covers a frame from its second byte to the end of its payload, and then one
 * extra byte that depends on the message. */
#ifndef MAVLINK_CHECKSUM_H
#define MAVLINK_CHECKSUM_H

#include "header.h"

static inline uint16_t mavlink_sum_byte(uint16_t sum, uint8_t byte) {
    unsigned x = (byte ^ sum) & 255u;
    x = (x ^ x << 4) & 255u;
    return (uint16_t)(sum >> 8 ^ x << 8 ^ x << 3 ^ x >> 4);
}

static inline uint16_t mavlink_sum(const uint8_t *bytes, size_t size) {
    uint16_t sum = 0xFFFF;
    for (size_t i = 0; i < size; i++) sum = mavlink_sum_byte(sum, bytes[i]);
    return sum;
}

/* The one extra byte that takes `sum` to `checksum`, or -1. Random bytes have one with a chance of 1 in 256. */
static inline int mavlink_extra_between(uint16_t sum, uint16_t checksum) {
    unsigned x = checksum >> 8u;
    x ^= x >> 5; /* the high byte of a step is x ^ x >> 5 */
    uint8_t extra = (uint8_t)(x ^ x << 4 ^ sum);
    return mavlink_sum_byte(sum, extra) == checksum ? extra : -1;
}

#endif
