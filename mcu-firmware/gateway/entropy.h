/* Every secret comes from a pool that is fed by the file's seed, the chip's serial number, the count of starts, and
 * fresh noise at each draw. So nothing repeats even if the noise does, and the file alone predicts nothing. */
#ifndef GATEWAY_ENTROPY_H
#define GATEWAY_ENTROPY_H

#include "hardware.h"
#include "mavsec.h"

typedef struct {
    uint8_t pool[32];
    bool failing; /* the noise failed its health test at the last draw */
} entropy;

void entropy_start(entropy *e, const uint8_t seed[32], uint32_t starts);

/* False, and gives nothing, if the noise fails its health test. */
bool entropy_draw(uint8_t out[32], entropy *e);

#endif
