/* GF(256) modulo 0x11D, in which both erasure codes work. Its look-ups depend only on what is already on the air. */
#ifndef LINK_GF256_H
#define LINK_GF256_H

#include "base.h"

uint8_t gf_inverse(uint8_t x);

/* out += factor * in */
void gf_add_scaled(uint8_t *out, const uint8_t *in, uint8_t factor, size_t size);
void gf_scale(uint8_t *row, uint8_t factor, size_t size);

#endif
