/* Time, small arithmetic and cursors over bytes. Floats use only operations that IEEE 754 makes exact, so that every
 * processor plans the same units. */
#ifndef LINK_BASE_H
#define LINK_BASE_H

#include <string.h>

#include "mavsec.h"
#include "mavsec_link.h"
#include "tuning.h"
#include "wire.h"

typedef mavsec_time usec;

#define NEVER ((usec)MAVSEC_NEVER)
#define LONG_AGO (-NEVER)
#define COUNT(array) (sizeof(array) / sizeof *(array))

/* At most half an hour. */
static inline usec us(float seconds) { return seconds < 1800 ? (int32_t)(seconds * 1e6f) : 1800000000; }
static inline float secs(usec span) { return (float)span * 1e-6f; }
static inline usec earlier(usec a, usec b) { return a < b ? a : b; }
static inline usec later(usec a, usec b) { return a > b ? a : b; }

static inline float lower(float a, float b) { return a < b ? a : b; }
static inline float higher(float a, float b) { return a > b ? a : b; }
static inline float between(float x, float least, float most) { return higher(least, lower(x, most)); }
static inline float root(float x) { return __builtin_sqrtf(x); }
static inline size_t fewer(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t more(size_t a, size_t b) { return a > b ? a : b; }
static inline size_t rounded_up(size_t size, size_t unit) { return (size + unit - 1) / unit; }

/* How many tries, each of which fails with the chance `loss`, all fail with no more than the chance `miss`. */
static inline float tries(float loss, float miss) {
    float count = 1;
    for (float all = loss; all > miss && count < 32; all *= loss) count++;
    return count;
}

/* For counts that wrap. */
static inline bool precedes(uint32_t a, uint32_t b) { return (int32_t)(a - b) < 0; }

/* The first number from `least` on that has these low bits. */
static inline uint32_t expanded(uint32_t low, unsigned bits, uint32_t least) {
    return least + ((low - least) & ((1u << bits) - 1));
}

static inline bool bit(const uint8_t *bits, size_t index) { return bits[index / 8] >> index % 8 & 1; }
static inline void set_bit(uint8_t *bits, size_t index, bool value) {
    bits[index / 8] = (uint8_t)((bits[index / 8] & ~(1u << index % 8)) | (unsigned)value << index % 8);
}

/* FNV-1a, to tell contents apart where nothing is gained by making two alike. */
static inline uint32_t fnv1a(uint32_t sum, const uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) sum = (sum ^ bytes[i]) * 16777619u;
    return sum;
}

/* Writers leave room beforehand. Integers are little-endian, and a varint has 7 bits a byte, lowest first. */
static inline uint8_t *put(uint8_t *out, uint32_t value, size_t size) {
    for (; size--; value >>= 8) *out++ = (uint8_t)value;
    return out;
}

static inline uint8_t *put_bytes(uint8_t *out, const uint8_t *bytes, size_t size) {
    memcpy(out, bytes, size);
    return out + size;
}

static inline uint8_t *put_varint(uint8_t *out, uint32_t value) {
    for (; value >= 0x80; value >>= 7) *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

static inline uint32_t load(const uint8_t *bytes, size_t size) {
    uint32_t value = 0;
    while (size--) value = value << 8 | bytes[size];
    return value;
}

/* Reading past the end gives zeros, and sets `failed`. */
typedef struct {
    const uint8_t *at;
    size_t left;
    bool failed;
} reader;

static inline const uint8_t *take_bytes(reader *in, size_t size) {
    if (size > in->left) {
        *in = (reader){in->at, 0, true};
        return NULL;
    }
    in->left -= size;
    in->at += size;
    return in->at - size;
}

static inline uint32_t take(reader *in, size_t size) {
    const uint8_t *bytes = take_bytes(in, size);
    return bytes ? load(bytes, size) : 0;
}

static inline uint32_t take_varint(reader *in) {
    uint32_t value = 0, byte = 0x80;
    for (unsigned shift = 0; shift < 32 && byte >= 0x80; shift += 7) {
        byte = take(in, 1);
        value |= (byte & 0x7F) << shift;
    }
    in->failed |= byte >= 0x80;
    return value;
}

#endif
