#include "framing.h"

#define FIRST_UNIT_SHIFT (MAX_FRAGMENT + 2)
#define FIRST_SHARD_SHIFT 144u
#define SHORTEST 4u /* anything shorter was meant for the radio */

static uint8_t *stuff(uint8_t *out, const uint8_t *piece, size_t size) {
    uint8_t *code = out++;
    for (size_t i = 0; i < size; i++, out++) {
        *out = piece[i];
        if (piece[i]) continue;
        *code = (uint8_t)(out - code);
        code = out;
    }
    *code = (uint8_t)(out - code);
    return out;
}

static bool unstuff(uint8_t *bytes, size_t size) {
    size_t at = bytes[0];
    for (size_t code; at < size; at += code) {
        code = bytes[at];
        bytes[at] = 0;
    }
    return at == size;
}

uint8_t *frame_piece(uint8_t *out, piece_kind kind, const uint8_t *piece, size_t size) {
    if (kind == PIECE_FRAGMENT) return stuff(out, piece, size);
    uint8_t present[32] = {1}; /* the shift itself stands for a zero */
    for (size_t i = 0; i < size; i++) set_bit(present, piece[i], true);
    bool is_short = size + 1 < MAX_SHARD;
    unsigned first = !is_short ? 1 : kind == PIECE_SHARD ? FIRST_SHARD_SHIFT : FIRST_UNIT_SHIFT, shift = 0;
    for (unsigned next = first; next < (is_short && kind == PIECE_UNIT ? FIRST_SHARD_SHIFT : 256); next++) {
        if (bit(present, (0x100 - next) & 255)) continue;
        shift = next;
        if (!bit(present, (0xFD - next) & 255) && !bit(present, (0xFE - next) & 255)) break;
    }
    *out++ = (uint8_t)shift;
    for (size_t i = 0; i < size; i++) *out++ = (uint8_t)(piece[i] + shift);
    return out;
}

piece_kind deframe(size_t *size, deframer *d, reader *in) {
    while (in->left) {
        uint8_t byte = *take_bytes(in, 1);
        if (byte) {
            if (d->size < sizeof d->bytes) d->bytes[d->size] = byte;
            d->size += d->size <= sizeof d->bytes;
            continue;
        }
        size_t whole = d->size;
        d->size = 0;
        if (whole < SHORTEST) continue;
        if (whole > sizeof d->bytes) return PIECE_JUNK;
        uint8_t shift = d->bytes[0];
        bool is_short = whole < MAX_SHARD, stuffed = is_short && shift < FIRST_UNIT_SHIFT;
        if (stuffed && (whole > MAX_FRAGMENT + 1 || !unstuff(d->bytes, whole))) return PIECE_JUNK;
        *size = whole - 1;
        for (size_t i = 0; i < *size; i++) d->bytes[i] = (uint8_t)(d->bytes[i + 1] - (stuffed ? 0 : shift));
        return stuffed ? PIECE_FRAGMENT : is_short && shift >= FIRST_SHARD_SHIFT ? PIECE_SHARD : PIECE_UNIT;
    }
    return PIECE_NONE;
}
