/* A MAVLink 1 or 2 frame, taken apart. */
#ifndef MVC_FRAME_H
#define MVC_FRAME_H

#include "../mavlink/checksum.h"
#include "fixed.h"

#define MAX_PAYLOAD MAVLINK_MAX_PAYLOAD
#define MAX_FRAME MAVLINK_MAX_FRAME
#define PAYLOAD_ROOM 264 /* lets a field that starts inside the payload end outside it */

/* Whatever a frame lacks is zero, as is the payload past its length. */
typedef struct {
    bool v2;
    uint8_t length, incompatible, compatible, sequence, system, component, link;
    uint16_t checksum;
    uint32_t id;
    uint64_t timestamp, signature;
    uint8_t payload[PAYLOAD_ROOM];
} frame;

/* `bytes` must hold a whole frame, and `f` be all zeros. */
void mvc_frame_read(frame *f, const uint8_t *bytes);
size_t mvc_frame_write(uint8_t bytes[MAX_FRAME], const frame *f);

/* The sum of all but the message's seed, which is its checksum's extra byte. */
uint16_t mvc_frame_unseeded(const frame *f);

#endif
