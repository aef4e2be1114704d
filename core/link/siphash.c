#include "siphash.h"

static uint64_t rotated(uint64_t x, unsigned by) { return x << by | x >> (64 - by); }

static uint64_t word(const uint8_t *bytes, size_t size) {
    return load(bytes, fewer(size, 4)) | (size > 4 ? (uint64_t)load(bytes + 4, size - 4) << 32 : 0);
}

static inline void mix(uint64_t *sum, uint64_t *other, unsigned by) {
    *sum += *other;
    *other = rotated(*other, by) ^ *sum;
}

static void rounds(uint64_t v[4], unsigned count) {
    while (count--) {
        mix(&v[0], &v[1], 13);
        mix(&v[2], &v[3], 16);
        v[0] = rotated(v[0], 32);
        mix(&v[2], &v[1], 17);
        mix(&v[0], &v[3], 21);
        v[2] = rotated(v[2], 32);
    }
}

static void absorb(uint64_t v[4], uint64_t message) {
    v[3] ^= message;
    rounds(v, 2);
    v[0] ^= message;
}

static void squeeze(uint8_t out[8], uint64_t v[4]) {
    rounds(v, 4);
    uint64_t sum = v[0] ^ v[1] ^ v[2] ^ v[3];
    put(put(out, (uint32_t)sum, 4), (uint32_t)(sum >> 32), 4);
}

void siphash(uint8_t out[16], const uint8_t key[16], uint64_t first, const uint8_t *data, size_t size) {
    uint64_t low = word(key, 8), high = word(key + 8, 8);
    uint64_t v[4] = {low ^ 0x736F6D6570736575u, high ^ 0x646F72616E646F6Du ^ 0xEE, low ^ 0x6C7967656E657261u,
                     high ^ 0x7465646279746573u};
    absorb(v, first);
    size_t at = 0;
    for (; at + 8 <= size; at += 8) absorb(v, word(data + at, 8));
    absorb(v, word(data + at, size - at) | (uint64_t)(size + 8) << 56);
    v[2] ^= 0xEE;
    squeeze(out, v);
    v[1] ^= 0xDD;
    squeeze(out + 8, v);
}
