#include "range.h"

#define FIRST_RANGE ((uint32_t)RANGE_FIRST_UNUSED << 24)
#define LEAST_RANGE (1u << 24)
#define DIGIT_BITS 12

static void shift_byte(range_coder *coder) {
    uint8_t next = 0;
    if (coder->at < coder->size) {
        if (coder->decoding)
            next = coder->in[coder->at];
        else
            coder->out[coder->at] = (uint8_t)(coder->low >> 24);
    }
    coder->at++;
    coder->low = coder->low << 8 | next;
}

static void raise_low(range_coder *coder, uint32_t amount) {
    coder->low += amount;
    if (coder->low >= amount || coder->at > coder->size) return;
    for (size_t i = coder->at; i > 0 && ++coder->out[i - 1] == 0; i--) {
    }
}

static void refill(range_coder *coder) {
    for (; coder->range < LEAST_RANGE; coder->range <<= 8) shift_byte(coder);
}

void mvc_range_encode(range_coder *coder, uint8_t *out, size_t size) {
    *coder = (range_coder){.range = FIRST_RANGE, .out = out, .size = size};
}

void mvc_range_decode(range_coder *coder, const uint8_t *in, size_t size) {
    *coder = (range_coder){.decoding = true, .range = FIRST_RANGE, .in = in, .size = size};
    for (int i = 0; i < 4; i++) shift_byte(coder);
}

bool mvc_range_bit(range_coder *coder, int chance, bool bit) {
    uint32_t ones = (uint32_t)(((uint64_t)coder->range * (uint32_t)chance) >> 16);
    if (coder->decoding) bit = coder->low < ones;
    if (bit) {
        coder->range = ones;
    } else {
        coder->range -= ones;
        if (coder->decoding)
            coder->low -= ones;
        else
            raise_low(coder, ones);
    }
    refill(coder);
    return bit;
}

/* The range has been cut to one digit's share. Nonsense gives a decoder no more than `last`. */
static uint32_t code_digit(range_coder *coder, uint32_t last, uint32_t digit) {
    if (coder->decoding) {
        digit = coder->low / coder->range;
        if (digit > last) digit = last;
        coder->low -= digit * coder->range;
    } else {
        raise_low(coder, digit * coder->range);
    }
    refill(coder);
    return digit;
}

uint64_t mvc_range_bits(range_coder *coder, int count, uint64_t value) {
    uint64_t coded = 0;
    while (count > 0) {
        int width = lesser(count, DIGIT_BITS);
        count -= width;
        uint32_t last = (1u << width) - 1;
        coder->range >>= width;
        coded = coded << width | code_digit(coder, last, (uint32_t)(value >> count) & last);
    }
    return coded;
}

uint64_t mvc_range_below(range_coder *coder, uint64_t count, uint64_t value) {
    int low_bits = greater(top_bit((int64_t)count) + 1 - DIGIT_BITS, 0);
    uint32_t last = (uint32_t)((count - 1) >> low_bits);
    coder->range /= last + 1;
    uint64_t high = code_digit(coder, last, (uint32_t)(value >> low_bits));
    return high << low_bits | mvc_range_bits(coder, low_bits, value);
}

uint32_t mvc_range_spent(const range_coder *coder) {
    return (uint32_t)coder->at * 8 * OCTAVE - (uint32_t)lg(coder->range);
}

static bool has_output(const range_coder *coder) { return coder->at && coder->at <= coder->size; }

range_mark mvc_range_mark(const range_coder *coder) {
    range_mark mark = {.coder = *coder};
    if (!has_output(coder)) return mark;
    for (mark.settled = coder->at - 1; mark.settled && coder->out[mark.settled] == 0xFF;) mark.settled--;
    mark.byte = coder->out[mark.settled];
    return mark;
}

void mvc_range_rewind(range_coder *coder, const range_mark *mark) {
    *coder = mark->coder;
    if (!has_output(coder)) return;
    for (size_t i = mark->settled; i < coder->at; i++) coder->out[i] = i == mark->settled ? mark->byte : 0xFF;
}

void mvc_range_finish(range_coder *coder) {
    raise_low(coder, (0u - coder->low) % LEAST_RANGE);
    shift_byte(coder);
}
