/* Fields as fixed-point numbers on one straight scale, so that floats can be predicted without floating point. */
#ifndef MVC_LINEAR_H
#define MVC_LINEAR_H

#include "layout.h"

#define INTEGER_POINT 6
#define FLOAT_POINT 38
#define WHOLE ((int64_t)1 << INTEGER_POINT)

#define MANTISSA_BITS 23
#define FLOAT_SIGN 0x80000000u
/* A float with this exponent has its last mantissa bit at bit 0 of the fixed-point number. */
#define UNIT_EXPONENT (127 + MANTISSA_BITS - FLOAT_POINT)

static inline int exponent_of(uint64_t bits) { return (int)(bits >> MANTISSA_BITS) & 255; }

/* Returns false, and zero, for what is no number or too large. */
static inline bool to_linear(int64_t *value, uint64_t bits, field f) {
    int64_t exact = (int64_t)bits;
    if (f.kind == FLOAT) {
        exact = (exact & (power(MANTISSA_BITS) - 1)) | power(MANTISSA_BITS);
        exact = shifted(bits & FLOAT_SIGN ? -exact : exact, exponent_of(bits) - UNIT_EXPONENT);
    } else {
        if (f.kind == SIGNED) exact = (int64_t)(bits << (64 - 8 * f.size)) >> (64 - 8 * f.size);
        exact = clamp(exact, LIMIT / WHOLE) * WHOLE;
    }
    bool fits = magnitude(exact) < LIMIT;
    *value = fits ? exact : 0;
    return fits;
}

/* The distance between neighbouring floats near this value. */
static inline int64_t float_grain(int64_t value) {
    return power(greater(top_bit(magnitude(value)) - MANTISSA_BITS, 0));
}

/* The bits of the nearest float, halves away from zero. */
static inline uint32_t to_float(int64_t value) {
    if (!value) return 0;
    int excess = top_bit(magnitude(value)) - MANTISSA_BITS;
    int64_t mantissa = (shifted(magnitude(value), 1 - excess) + 1) >> 1;
    uint32_t bits = ((uint32_t)(excess + UNIT_EXPONENT - 1) << MANTISSA_BITS) + (uint32_t)mantissa;
    return value < 0 ? bits | FLOAT_SIGN : bits;
}

static inline uint64_t mask_of(field f) { return UINT64_MAX >> (64 - 8 * f.size); }

/* The bits of the field's nearest value. */
static inline uint64_t from_linear(int64_t value, field f) {
    return f.kind == FLOAT ? to_float(value) : (uint64_t)((value + WHOLE / 2) >> INTEGER_POINT) & mask_of(f);
}

#endif
