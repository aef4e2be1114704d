#include "entropy.h"

#include <string.h>

#include "bytes.h"

#define BLOCKS 32 /* 24 samples for each bit that is drawn */
#define SAMPLES (BLOCKS * NOISE_BLOCK * 8)

void entropy_start(entropy *e, const uint8_t seed[32], uint32_t starts) {
    uint8_t unique[12];
    hardware_serial_number(unique);
    store32(unique + 8, starts);
    mavsec_hkdf(e->pool, sizeof e->pool, unique, sizeof unique, seed, 32, LABEL("mavsec board pool 1"));
}

/* Raw samples are biased and correlated, so the test is only for a source that is stuck, repeats or is lopsided. */
static bool gather(uint8_t digest[32]) {
    mavsec_sha256 hash;
    uint8_t blocks[2][NOISE_BLOCK] = {{0}};
    unsigned ones = 0;
    bool healthy = true;
    mavsec_sha256_init(&hash);
    for (size_t i = 0; healthy && i < BLOCKS; i++) {
        uint8_t *block = blocks[i % 2];
        healthy = hardware_noise(block) && !mavsec_equal(blocks[0], blocks[1], NOISE_BLOCK);
        for (size_t at = 0; at < 8 * NOISE_BLOCK; at++) ones += bit_at(block, (unsigned)at);
        mavsec_sha256_update(&hash, block, NOISE_BLOCK);
    }
    mavsec_sha256_final(digest, &hash);
    mavsec_wipe(blocks, sizeof blocks);
    return healthy && ones > SAMPLES / 8 && ones < SAMPLES - SAMPLES / 8;
}

bool entropy_draw(uint8_t out[32], entropy *e) {
    uint8_t mixed[64];
    e->failing = !gather(mixed);
    mavsec_hkdf(mixed, sizeof mixed, e->pool, sizeof e->pool, mixed, 32, LABEL("mavsec board draw 1"));
    memcpy(e->pool, mixed, 32);
    if (!e->failing) memcpy(out, mixed + 32, 32);
    mavsec_wipe(mixed, sizeof mixed);
    return !e->failing;
}
