#include "checksum.h"

#include "mavsec_mavlink.h"

uint16_t mavlink_checksum(const uint8_t *covered, size_t size, uint8_t extra) {
    return mavlink_sum_byte(mavlink_sum(covered, size), extra);
}

int mavlink_find_extra(const uint8_t *checked, size_t size) {
    if (size < MAVLINK_CHECKSUM) return -1;
    size -= MAVLINK_CHECKSUM;
    return mavlink_extra_between(mavlink_sum(checked, size), (uint16_t)(checked[size] | checked[size + 1] << 8));
}
