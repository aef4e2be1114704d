#include "pool.h"

size_t pool_memory(size_t entries, size_t cells) { return entries * sizeof(entry) + cells * sizeof(cell); }

void pool_start(pool *p, void *memory, uint16_t entries, uint16_t cells) {
    entry *first = memory;
    *p = (pool){.entries = first, .cells = (cell *)(first + entries), .entry_room = entries, .cell_room = cells};
}

bool pool_fits(const pool *p, size_t size) {
    return p->entries_used < p->entry_room && p->cells_used + rounded_up(size, CELL_BYTES) <= p->cell_room;
}

static uint16_t number_of(const pool *p, const entry *e) { return e ? (uint16_t)(e - p->entries + 1) : 0; }

entry *pool_take(pool *p, const uint8_t *bytes, size_t size) {
    entry *e = entry_at(p, p->spare_entry ? p->spare_entry : ++p->entries_touched);
    p->spare_entry = p->spare_entry ? e->next : 0;
    p->entries_used++;
    *e = (entry){.size = (uint16_t)size};
    uint16_t *link = &e->cells;
    for (size_t at = 0; at < size; at += CELL_BYTES, p->cells_used++) {
        *link = p->spare_cell ? p->spare_cell : ++p->cells_touched;
        cell *c = &p->cells[*link - 1];
        p->spare_cell = p->spare_cell ? c->next : 0;
        memcpy(c->bytes, bytes + at, fewer(CELL_BYTES, size - at));
        link = &c->next;
    }
    *link = 0;
    return e;
}

void pool_free(pool *p, entry *e) {
    for (uint16_t number = e->cells, next; number; number = next, p->cells_used--) {
        next = p->cells[number - 1].next;
        p->cells[number - 1].next = p->spare_cell;
        p->spare_cell = number;
    }
    e->next = p->spare_entry;
    p->spare_entry = number_of(p, e);
    p->entries_used--;
}

void pool_read(uint8_t out[MAX_FRAME], const pool *p, const entry *e) {
    uint16_t number = e->cells;
    for (size_t at = 0; number; at += CELL_BYTES, number = p->cells[number - 1].next)
        memcpy(out + at, p->cells[number - 1].bytes, fewer(CELL_BYTES, e->size - at));
}

void list_insert(pool *p, list *into, entry *e, entry *next) {
    uint16_t *before = next ? &next->previous : &into->last;
    e->previous = *before;
    e->next = number_of(p, next);
    *(e->previous ? &entry_at(p, e->previous)->next : &into->first) = *before = number_of(p, e);
    into->count++;
    into->urgent = (uint16_t)(into->urgent + is_urgent(&e->is));
    into->bytes += e->size;
}

void list_remove(pool *p, list *from, entry *e) {
    *(e->previous ? &entry_at(p, e->previous)->next : &from->first) = e->next;
    *(e->next ? &entry_at(p, e->next)->previous : &from->last) = e->previous;
    from->count--;
    from->urgent = (uint16_t)(from->urgent - is_urgent(&e->is));
    from->bytes -= e->size;
}
