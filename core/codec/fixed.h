/* Integer arithmetic that gives the same result on every machine. Logarithms are base 2, in steps of 1/256. */
#ifndef MVC_FIXED_H
#define MVC_FIXED_H

#include <stdbool.h>
#include <stdint.h>

_Static_assert((-3 >> 1) == -2 && (int8_t)(uint8_t)255 == -1, "needs arithmetic shifts and wrapping conversions");

#define OCTAVE 256
#define SPREAD 0x632BE5ABu /* multiples of it are far from each other and from small numbers */
/* No value or prediction passes this, so that a sum of a few cannot overflow. */
#define LIMIT ((int64_t)1 << 59)

/* The number mantissa / 2^shift. */
typedef struct {
    int32_t mantissa, shift;
} ratio;

static inline int lesser(int a, int b) { return a < b ? a : b; }
static inline int greater(int a, int b) { return a > b ? a : b; }
static inline int64_t magnitude(int64_t x) { return x < 0 ? -x : x; }
static inline int64_t clamp(int64_t x, int64_t bound) { return x > bound ? bound : x < -bound ? -bound : x; }
static inline int within(int x, int low, int high) { return x < low ? low : x > high ? high : x; }
static inline int64_t power(int exponent) { return (int64_t)1 << exponent; }

/* The position of the highest set bit; 0 for 0. */
static inline int top_bit(int64_t x) { return 63 - __builtin_clzll((uint64_t)x | 1); }
static inline int top_bit32(uint32_t x) { return 31 - __builtin_clz(x | 1); }

static inline int bits_set(uint32_t x) {
    x -= x >> 1 & 0x55555555;
    x = (x & 0x33333333) + (x >> 2 & 0x33333333);
    return (int)(((x + (x >> 4)) & 0x0F0F0F0F) * 0x01010101 >> 24);
}

/* The logarithm of a positive number; 0 for 0. */
static inline int lg32(uint32_t x) {
    int top = top_bit32(x), fraction = (int)(x << (31 - top) >> 23) & 255;
    return top * OCTAVE + fraction + ((fraction * (256 - fraction) * 89) >> 16);
}

static inline int lg(int64_t x) {
    int dropped = x >> 48 ? 32 : x >> 32 ? 16 : 0;
    return lg32((uint32_t)(x >> dropped)) + dropped * OCTAVE;
}

/* The inverse of lg, for 0 to 16 octaves, and for 0 to 62. */
static inline uint32_t antilg32(int x) {
    int fraction = x & 255;
    return (uint32_t)(65536 + fraction * 256 - ((fraction * (256 - fraction) * 88) >> 8)) >> (16 - (x >> 8));
}

static inline int64_t antilg(int x) {
    return x < 16 * OCTAVE ? antilg32(x) : (int64_t)antilg32(16 * OCTAVE + (x & 255)) << ((x >> 8) - 16);
}

/* x * 2^exponent, rounded towards zero and held within LIMIT. */
static inline int64_t shifted(int64_t x, int exponent) {
    int64_t size = magnitude(x);
    if (exponent <= 0)
        size = clamp(size >> lesser(-exponent, 63), LIMIT);
    else if (size)
        size = top_bit(size) + exponent >= 59 ? LIMIT : size << exponent;
    return x < 0 ? -size : size;
}

/* x * k, from the top 32 bits of x. */
static inline int64_t scaled(int64_t x, ratio k) {
    int dropped = greater(top_bit(magnitude(x)) - 31, 0);
    return shifted(shifted(x, -dropped) * k.mantissa, dropped - k.shift);
}

/* a / b to 30 bits, for a positive b and both within LIMIT. */
static inline ratio quotient(int64_t a, int64_t b) {
    int up = 58 - top_bit(magnitude(a)), down = top_bit(b) - 29;
    return (ratio){(int32_t)(shifted(a, up) / shifted(b, -down)), up + down};
}

/* The whole number nearest to a / b, halves upwards, for a positive b. */
static inline int64_t nearest(int64_t a, int64_t b) {
    a += b / 2;
    if (!(b & (b - 1))) return a >> top_bit(b);
    return a >= 0 ? a / b : -((b - 1 - a) / b);
}

static inline uint32_t hash(uint32_t a, uint32_t b) {
    uint32_t h = (a * 0x2C1B3C6Du + b + 1) * 0x9E3779B1u;
    return h ^ (h >> 15);
}

/* A hash as a number below `count`, from its top bits. */
static inline uint32_t share_of(uint32_t key, uint32_t count) { return (uint32_t)((uint64_t)key * count >> 32); }

static inline uint32_t hash3(uint32_t a, uint32_t b, uint32_t c) { return hash(hash(a, b), c); }

/* A signed number as an unsigned one, with the sign in its lowest bit; and back. */
static inline uint32_t folded(int32_t x) { return (uint32_t)x << 1 ^ (uint32_t)(x >> 31); }
static inline int32_t unfolded(uint32_t x) { return (int32_t)(x >> 1 ^ (0u - (x & 1))); }

static inline uint64_t load(const uint8_t *bytes, int size) {
    if (size == 4) return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
    if (size == 2) return bytes[0] | (uint32_t)bytes[1] << 8;
    uint64_t value = 0;
    while (size--) value = value << 8 | bytes[size];
    return value;
}

static inline void store(uint8_t *bytes, int size, uint64_t value) {
    for (int i = 0; i < size; i++, value >>= 8) bytes[i] = (uint8_t)value;
}

/* Without the zeros at the end. */
static inline int used_size(const uint8_t *bytes, int size) {
    while (size && !bytes[size - 1]) size--;
    return size;
}

static inline bool all_zero(const uint8_t *bytes, int size) { return !used_size(bytes, size); }

#endif
