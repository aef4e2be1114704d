/* Where frames are kept: entries on lists, with their bytes in chains of cells. Memory is touched only as needed. */
#ifndef LINK_POOL_H
#define LINK_POOL_H

#include "catalogue.h"

#define CELL_BYTES 30u

typedef struct {
    uint16_t next;
    uint8_t bytes[CELL_BYTES];
} cell;

/* A frame, from when it reached this machine until the peer has it, or it is replaced or expires. */
typedef struct {
    usec at;
    meaning is;
    uint32_t number;
    uint32_t end;     /* of its record in the stream */
    uint32_t request; /* for an answer: the number of the peer's frame that it answers, or 0 */
    int32_t moved;    /* milliseconds after `at`: of the last beacon that carried it, or of when another path took it */
    uint16_t previous, next, cells, size;
    uint8_t list;
    bool sent : 1, ours : 1; /* it has been in a record; no other path may take it */
} entry;

typedef struct {
    uint16_t first, last, count, urgent;
    uint32_t bytes;
} list;

/* Entries and cells are numbered from 1. */
typedef struct {
    entry *entries;
    cell *cells;
    uint16_t entry_room, cell_room;
    uint16_t entries_touched, cells_touched, spare_entry, spare_cell;
    uint16_t entries_used, cells_used;
} pool;

size_t pool_memory(size_t entries, size_t cells);
void pool_start(pool *p, void *memory, uint16_t entries, uint16_t cells);
bool pool_fits(const pool *p, size_t size);

/* The bytes must fit. The entry is on no list. */
entry *pool_take(pool *p, const uint8_t *bytes, size_t size);
void pool_free(pool *p, entry *e);
void pool_read(uint8_t out[MAX_FRAME], const pool *p, const entry *e);

static inline entry *entry_at(const pool *p, uint16_t number) { return number ? &p->entries[number - 1] : NULL; }

/* Puts an entry before `next`, or last if that is NULL. */
void list_insert(pool *p, list *into, entry *e, entry *next);
void list_remove(pool *p, list *from, entry *e);

#endif
