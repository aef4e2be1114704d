/* A binary range coder. Each call takes the value to encode and returns the value coded, so that one body of
 * modelling code serves both directions: a decoder passes anything, and uses what comes back. */
#ifndef MVC_RANGE_H
#define MVC_RANGE_H

#include <stddef.h>

#include "fixed.h"

#define CERTAIN 65536
/* Coded data starts with a byte below this, which leaves the rest to mark blocks of other kinds. */
#define RANGE_FIRST_UNUSED 0xFC

typedef struct {
    bool decoding;
    uint32_t range;
    uint32_t low; /* encoding: the interval's start; decoding: the data's distance from it */
    uint8_t *out;
    const uint8_t *in;
    size_t at, size; /* `at` counts on past `size`, where writes are dropped and reads give zero */
} range_coder;

void mvc_range_encode(range_coder *coder, uint8_t *out, size_t size);
void mvc_range_decode(range_coder *coder, const uint8_t *in, size_t size);

/* `chance` is that of a 1, from 1 to CERTAIN - 1. */
bool mvc_range_bit(range_coder *coder, int chance, bool bit);

/* The low `count` bits of `value`, all equally likely. */
uint64_t mvc_range_bits(range_coder *coder, int count, uint64_t value);

/* A value below `count`, all about equally likely. */
uint64_t mvc_range_below(range_coder *coder, uint64_t count, uint64_t value);

/* The information encoded so far, in 1/256 bit, modulo 2^32. */
uint32_t mvc_range_spent(const range_coder *coder);

/* A place to which an encoder can go back. */
typedef struct {
    range_coder coder;
    size_t settled; /* no carry can reach the bytes before this one, and those after it are FF */
    uint8_t byte;
} range_mark;

range_mark mvc_range_mark(const range_coder *coder);
void mvc_range_rewind(range_coder *coder, const range_mark *mark);

/* Ends the data with one more byte. */
void mvc_range_finish(range_coder *coder);

/* The size that the data would have, had it ended here. */
static inline size_t range_size(const range_coder *coder) { return coder->decoding ? coder->at - 3 : coder->at + 1; }

#endif
