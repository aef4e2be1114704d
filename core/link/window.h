/* The window code, after RFC 8681. An epoch's stream is cut into symbols. A repair symbol is a sum of all that are not
 * yet acknowledged, each times a factor that follows from its unit's number, so any repair fills any hole. */
#ifndef LINK_WINDOW_H
#define LINK_WINDOW_H

#include "base.h"

/* Places are bytes from the epoch's start, and `sent` and `seen` count symbols. */
typedef struct {
    uint8_t *ring;
    uint32_t symbol;
    uint32_t acked, written, sent;
} window_out;

typedef struct {
    uint8_t *ring;
    uint32_t symbol;
    uint32_t read, seen;
    uint8_t known[RING / 8];
    uint32_t missing; /* symbols before `seen` that are not known */
    /* The first of those are columns, and each equation that is not solved is the row of its first column. */
    uint8_t *rows;
    uint32_t hole[MAX_HOLES];
    bool has_row[MAX_HOLES];
    uint32_t columns, equations;
} window_in;

size_t window_out_memory(size_t symbol);
size_t window_in_memory(size_t symbol);
void window_out_start(window_out *w, uint8_t *memory, size_t symbol);
void window_in_start(window_in *w, uint8_t *memory, size_t symbol);

/* The first symbol that repairs cover. It is even, so that a byte can name it. */
static inline uint32_t window_base(const window_out *w) { return w->acked / w->symbol & ~1u; }
static inline uint32_t window_unsent(const window_out *w) {
    return w->written - (uint32_t)fewer(w->sent * w->symbol, w->written);
}
static inline uint32_t window_room(const window_out *w) { return (window_base(w) + WINDOW) * w->symbol - w->written; }

void window_write(window_out *w, const uint8_t *bytes, size_t size);

/* Takes up to so many new symbols, and returns their size. If the stream ends within the last, it goes on at the next,
 * and the zeros between are not sent. */
size_t window_source(uint8_t *out, window_out *w, size_t symbols);

/* Writes repair symbols over those from the base to `end`. */
void window_repair(uint8_t *out, const window_out *w, uint32_t end, uint32_t unit, size_t symbols);

/* Each ignores what lies outside the window. */
void window_add_source(window_in *w, uint32_t first, const uint8_t *bytes, size_t size);
void window_add_repair(window_in *w, uint32_t base, uint32_t end, uint32_t unit, const uint8_t *bytes, size_t size);

/* How many symbols' worth has arrived. */
static inline uint32_t window_rank(const window_in *w) { return w->seen - w->missing + w->equations; }

/* Copies bytes from `read` on, and returns how many of them are there. */
size_t window_peek(uint8_t *out, const window_in *w, size_t skip, size_t size);

#endif
