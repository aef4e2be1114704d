/* What the fuzzers of the codec and the parser share. Each is run as: fuzz SEED ROUNDS. It prints a digest of all that
 * it saw, which must be the same on every machine. */
#ifndef FUZZING_H
#define FUZZING_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t state;
static uint32_t digest;

static uint32_t below(uint32_t bound) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(state >> 32) % bound;
}

static void require(bool holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "failed: %s\n", what);
    exit(1);
}

static void absorb(const uint8_t *bytes, size_t size) {
    while (size--) digest = (digest ^ *bytes++) * 0x01000193u;
}

/* Takes the seed, and returns the number of rounds. */
static long begin(int argc, char **argv) {
    require(argc == 3, "usage: fuzz SEED ROUNDS");
    state = strtoull(argv[1], NULL, 10);
    return strtol(argv[2], NULL, 10);
}

#endif
