/* SLIP framing (RFC 1055) with a CRC. */
#ifndef FRAME_H
#define FRAME_H

#include "protocol.h"
#include "slip.h"

typedef struct {
    uint8_t bytes[HEADER_SIZE + MAX_REQUEST_BODY + CHECK_SIZE];
    uint16_t size;
    slip_reader slip;
} frame;

typedef enum { FRAME_PARTIAL, FRAME_WHOLE, FRAME_DAMAGED } frame_state;

/* After any answer but FRAME_PARTIAL, zero the frame before its next byte. */
frame_state frame_add(frame *in, uint8_t byte);

void frame_send(status result, const uint8_t id[4], const uint8_t *body, size_t size);

#endif
