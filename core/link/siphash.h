/* SipHash-2-4 with its 128-bit output, by Aumasson and Bernstein. */
#ifndef LINK_SIPHASH_H
#define LINK_SIPHASH_H

#include "base.h"

/* Of `first` as eight bytes, and then the data. */
void siphash(uint8_t out[16], const uint8_t key[16], uint64_t first, const uint8_t *data, size_t size);

#endif
