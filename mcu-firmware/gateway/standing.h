/* The node's keys, and the merging of a fleet's updates. docs/internals/key-formats.md has the format and the rules. */
#ifndef GATEWAY_STANDING_H
#define GATEWAY_STANDING_H

#include "storage.h"

#define LONGEST_UPDATE 2048u

typedef enum { TAKEN_NOTHING_NEW, TAKEN_NEWS, UPDATE_DAMAGED, UPDATE_NEEDS_FILE, UPDATE_NOT_SAVED } update_outcome;

/* The provision, with `*s` as it and the updates since have left it. NULL if the board has no keys. */
const provision *standing_load(standing *s);

/* Takes parts that follow each other. `*s` changes only once the flash holds the result. */
update_outcome standing_update(standing *s, const provision *p, const uint8_t *parts, size_t size);

/* The identity points into `peers` and `s`. */
mavsec_identity standing_identity(uint32_t peers[MOST_PAIRINGS], const standing *s, const provision *p);

#endif
