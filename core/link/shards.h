/* On a radio whose packets are much shorter than a unit, loss would take nearly every unit. There a unit goes as
 * shards, each of which fills one packet, and any `needed` of them give it (a Cauchy code).
 *
 *     shard    group:4 | needed - 1:5 | number:7 | part
 *
 * The parts below `needed` are the unit, 80 and zeros. Shards go from the highest number down to 0. */
#ifndef LINK_SHARDS_H
#define LINK_SHARDS_H

#include "framing.h"

#define SHARD_OVERHEAD 4u /* with the framing */
#define MAX_PARTS 32u
#define MAX_SHARDS 128u

typedef struct {
    uint8_t parts[MAX_UNIT + MAX_SHARD];
    uint8_t rows[MAX_PARTS][MAX_PARTS]; /* row i starts at column i, or is all zeros */
    uint8_t group, needed, part, rank, last;
    bool usual;               /* shards have kept their size since two were of one group, so these are no scraps */
    float came, missed, gaps; /* lately */
} collector;

static inline size_t shards_needed(size_t size, size_t packet) { return size / (packet - SHARD_OVERHEAD) + 1; }

/* Writes one shard of a unit as a whole packet. */
void shard_write(uint8_t *out, size_t packet, const uint8_t *unit, size_t size, unsigned group, unsigned number);

/* Returns the size of the unit in `c->parts` if this shard completes it, and else 0. `c->last` more are to come. */
size_t shard_read(collector *c, const uint8_t *shard, size_t size);

static inline float shard_loss(const collector *c) { return c->missed / (c->came + c->missed + 1); }

#endif
