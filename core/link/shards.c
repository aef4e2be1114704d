#include "shards.h"

#include "gf256.h"

#define PADDING 0x80
#define MEMORY 0.99f /* of the loss, from one shard to the next */

static uint8_t factor(size_t number, size_t part, size_t needed) {
    return number < needed ? number == part : gf_inverse((uint8_t)(number ^ part));
}

void shard_write(uint8_t *out, size_t packet, const uint8_t *unit, size_t size, unsigned group, unsigned number) {
    size_t part = packet - SHARD_OVERHEAD, needed = shards_needed(size, packet);
    uint8_t shard[MAX_SHARD] = {0}, *sum = put(shard, (uint32_t)((group & 15) << 12 | (needed - 1) << 7 | number), 2);
    for (size_t i = 0; i < needed; i++)
        gf_add_scaled(sum, unit + i * part, factor(number, i, needed), fewer(part, size - i * part));
    gf_add_scaled(sum + size % part, &(uint8_t){PADDING}, factor(number, needed - 1, needed), 1);
    *frame_piece(out, PIECE_SHARD, shard, 2 + part) = 0;
}

static void add_row(collector *c, uint8_t *row, uint8_t *part, size_t from) {
    uint8_t times = row[from];
    gf_add_scaled(row, c->rows[from], times, c->needed);
    gf_add_scaled(part, c->parts + from * c->part, times, c->part);
}

size_t shard_read(collector *c, const uint8_t *shard, size_t size) {
    uint32_t head = load(shard, 2);
    uint8_t group = (uint8_t)(head >> 12), needed = (head >> 7 & 31) + 1, number = head & 127;
    if (needed * (size - 2) > sizeof c->parts) return 0;
    bool same = group == c->group && needed == c->needed && size - 2 == c->part && number < c->last;
    /* How many shards a group had is not known, so each is counted from the first that came. */
    c->usual = same || (c->usual && size - 2 == c->part);
    int gap = same ? c->last - number - 1 : c->usual ? c->last : 0;
    c->missed = c->missed * MEMORY + (float)gap;
    c->gaps = c->gaps * MEMORY + (gap > 0);
    c->came = c->came * MEMORY + same;
    c->last = number;
    if (!same) {
        memset(c->rows, 0, sizeof c->rows);
        c->group = group;
        c->needed = needed;
        c->part = (uint8_t)(size - 2);
        c->rank = 0;
    }
    if (c->rank == needed) return 0;

    uint8_t row[MAX_PARTS], part[MAX_SHARD];
    memcpy(part, shard + 2, c->part);
    for (size_t i = 0; i < needed; i++) row[i] = factor(number, i, needed);
    size_t first = 0;
    for (; first < needed && (!row[first] || c->rows[first][first]); first++) add_row(c, row, part, first);
    if (first == needed) return 0;
    gf_scale(part, gf_inverse(row[first]), c->part);
    gf_scale(row, gf_inverse(row[first]), needed);
    memcpy(c->rows[first], row, needed);
    memcpy(c->parts + first * c->part, part, c->part);
    if (++c->rank < needed) return 0;

    for (size_t i = needed; i--;)
        for (size_t j = i + 1; j < needed; j++) add_row(c, c->rows[i], c->parts + i * c->part, j);
    size = (size_t)needed * c->part;
    while (size && !c->parts[--size]) continue;
    return size <= MAX_UNIT ? size : 0;
}
