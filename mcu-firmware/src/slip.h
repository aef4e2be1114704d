/* The escapes of SLIP (RFC 1055), for the coprocessor and the accelerator. A frame ends with crc32.h's check. */
#ifndef SLIP_H
#define SLIP_H

#include <stdbool.h>
#include <stdint.h>

enum { SLIP_END = 0xc0, SLIP_ESCAPE = 0xdb, SLIP_ESCAPED_END = 0xdc, SLIP_ESCAPED_ESCAPE = 0xdd };

/* Zero at the start of each frame. */
typedef struct {
    bool escaped, spoiled;
} slip_reader;

/* Takes any byte of the line but SLIP_END. Returns whether `byte` now holds the frame's next one. */
static inline bool slip_take(slip_reader *reader, uint8_t *byte) {
    if (!reader->escaped) return !(reader->escaped = *byte == SLIP_ESCAPE);
    reader->escaped = false;
    reader->spoiled |= *byte != SLIP_ESCAPED_END && *byte != SLIP_ESCAPED_ESCAPE;
    *byte = *byte == SLIP_ESCAPED_END ? SLIP_END : SLIP_ESCAPE;
    return true;
}

/* At SLIP_END: whether an escape was wrong or unfinished. */
static inline bool slip_damaged(const slip_reader *reader) { return reader->escaped || reader->spoiled; }

static inline void slip_send(void (*send)(uint8_t), uint8_t byte) {
    if (byte == SLIP_END || byte == SLIP_ESCAPE) {
        send(SLIP_ESCAPE);
        byte = byte == SLIP_END ? SLIP_ESCAPED_END : SLIP_ESCAPED_ESCAPE;
    }
    send(byte);
}

#endif
