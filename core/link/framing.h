/* Pieces on a byte stream. Zeros lie between them, so damage costs only the piece that it hits.
 *
 *     fragment        in COBS, so its first byte is at most 34       as every version of mavsec writes a hello
 *     unit or shard   shift | each byte plus the shift
 *
 * The shift leaves no zero, and nearly always no FD or FE either, at which a SiK would cut its packets. In a short
 * piece it also says whether that is a unit or a shard. */
#ifndef LINK_FRAMING_H
#define LINK_FRAMING_H

#include "base.h"

#define MAX_FRAGMENT 33u

typedef enum { PIECE_NONE, PIECE_JUNK, PIECE_FRAGMENT, PIECE_UNIT, PIECE_SHARD } piece_kind;

typedef struct {
    uint8_t bytes[MAX_UNIT + 1];
    size_t size; /* counts on past what is kept */
} deframer;

/* Writes `size + 1` bytes, none of them zero, and returns their end. */
uint8_t *frame_piece(uint8_t *out, piece_kind kind, const uint8_t *piece, size_t size);

/* Reads up to the end of the next piece, which is then in `d->bytes` with the size `*size`. */
piece_kind deframe(size_t *size, deframer *d, reader *in);

#endif
