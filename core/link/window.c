#include "window.h"

#include "gf256.h"

static size_t row_size(size_t symbol) { return MAX_HOLES + symbol; }
size_t window_out_memory(size_t symbol) { return RING * symbol; }
size_t window_in_memory(size_t symbol) { return RING * symbol + MAX_HOLES * row_size(symbol); }

/* From 1 to 255. */
static uint8_t factor(uint32_t unit, size_t repair, uint32_t symbol) {
    uint32_t x = (unit * 32 + (uint32_t)repair) * 0x9E3779B1u + symbol;
    x = (x ^ x >> 15) * 0x85EBCA6Bu;
    x = (x ^ x >> 13) * 0xC2B2AE35u;
    return (uint8_t)(((x >> 16) * 255 >> 16) + 1);
}

/* Sending */

void window_out_start(window_out *w, uint8_t *memory, size_t symbol) {
    *w = (window_out){.ring = memory, .symbol = (uint32_t)symbol};
}

void window_write(window_out *w, const uint8_t *bytes, size_t size) {
    size_t ring = RING * w->symbol, at = w->written % ring, first = fewer(size, ring - at);
    memcpy(w->ring + at, bytes, first);
    memcpy(w->ring, bytes + first, size - first);
    w->written += (uint32_t)size;
}

size_t window_source(uint8_t *out, window_out *w, size_t symbols) {
    static const uint8_t ZEROS[WIDE_SYMBOL];
    size_t size = fewer(window_unsent(w), symbols * w->symbol);
    window_write(w, ZEROS, (w->symbol - size % w->symbol) % w->symbol);
    for (size_t at = 0; at < size; at += w->symbol)
        memcpy(out + at, w->ring + w->sent++ % RING * w->symbol, fewer(w->symbol, size - at));
    return size;
}

void window_repair(uint8_t *out, const window_out *w, uint32_t end, uint32_t unit, size_t symbols) {
    memset(out, 0, symbols * w->symbol);
    for (size_t repair = 0; repair < symbols; repair++, out += w->symbol)
        for (uint32_t i = window_base(w); i < end; i++)
            gf_add_scaled(out, w->ring + i % RING * w->symbol, factor(unit, repair, i), w->symbol);
}

/* Receiving: Gauss-Jordan elimination as the equations come. A row is a factor for each column, and then the sum. */

void window_in_start(window_in *w, uint8_t *memory, size_t symbol) {
    *w = (window_in){.ring = memory, .rows = memory + RING * symbol, .symbol = (uint32_t)symbol};
}

static uint8_t *symbol_at(const window_in *w, uint32_t index) { return w->ring + index % RING * w->symbol; }
static uint8_t *row_at(const window_in *w, size_t column) { return w->rows + column * row_size(w->symbol); }
static bool is_known(const window_in *w, uint32_t index) { return bit(w->known, index % RING); }

static void add_row(const window_in *w, uint8_t *out, const uint8_t *row, uint8_t times) {
    gf_add_scaled(out, row, times, w->columns);
    gf_add_scaled(out + MAX_HOLES, row + MAX_HOLES, times, w->symbol);
}

static void learn(window_in *w, uint32_t index, const uint8_t *bytes) {
    memcpy(symbol_at(w, index), bytes, w->symbol);
    set_bit(w->known, index % RING, true);
    w->missing--;
}

/* False if that would overwrite what has not been read. */
static bool extend(window_in *w, uint32_t end) {
    if (end > w->read / w->symbol + RING) return false;
    for (; w->seen < end; w->seen++, w->missing++) set_bit(w->known, w->seen % RING, false);
    return true;
}

/* Gives a column to each missing symbol before `end`. False if there are too many. */
static bool add_columns(window_in *w, uint32_t end) {
    for (uint32_t i = w->columns ? w->hole[w->columns - 1] + 1 : w->read / w->symbol; i < end; i++) {
        if (is_known(w, i)) continue;
        if (w->columns == MAX_HOLES) return false;
        for (size_t column = 0; column < w->columns; column++) row_at(w, column)[w->columns] = 0;
        w->has_row[w->columns] = false;
        w->hole[w->columns++] = i;
    }
    return true;
}

static bool is_solved(const window_in *w, size_t column) {
    if (!w->has_row[column]) return false;
    for (size_t other = column + 1; other < w->columns; other++)
        if (row_at(w, column)[other]) return false;
    return true;
}

/* No other row has a factor for a solved column, so its column and its row just go. */
static void remove_solved(window_in *w) {
    uint8_t kept[MAX_HOLES];
    size_t count = 0;
    for (size_t column = 0; column < w->columns; column++) {
        if (is_solved(w, column))
            learn(w, w->hole[column], row_at(w, column) + MAX_HOLES);
        else
            kept[count++] = (uint8_t)column;
    }
    for (size_t i = 0; count < w->columns && i < count; i++) {
        w->hole[i] = w->hole[kept[i]];
        if (!(w->has_row[i] = w->has_row[kept[i]])) continue;
        for (size_t j = 0; j < count; j++) row_at(w, i)[j] = row_at(w, kept[i])[kept[j]];
        memmove(row_at(w, i) + MAX_HOLES, row_at(w, kept[i]) + MAX_HOLES, w->symbol);
    }
    w->equations -= w->columns - (uint32_t)count;
    w->columns = (uint32_t)count;
}

static void eliminate(window_in *w, uint8_t *row) {
    for (size_t column = 0; column < w->columns; column++)
        if (w->has_row[column]) add_row(w, row, row_at(w, column), row[column]);
    size_t first = 0;
    while (first < w->columns && !row[first]) first++;
    if (first == w->columns) return;
    uint8_t inverse = gf_inverse(row[first]);
    gf_scale(row, inverse, w->columns);
    gf_scale(row + MAX_HOLES, inverse, w->symbol);
    for (size_t column = 0; column < first; column++)
        if (w->has_row[column]) add_row(w, row_at(w, column), row, row_at(w, column)[first]);
    memcpy(row_at(w, first), row, row_size(w->symbol));
    w->has_row[first] = true;
    w->equations++;
}

void window_add_source(window_in *w, uint32_t first, const uint8_t *bytes, size_t size) {
    for (size_t at = 0; at < size && extend(w, first + 1); at += w->symbol, first++) {
        if (first < w->read / w->symbol || is_known(w, first)) continue;
        uint8_t row[MAX_HOLES + WIDE_SYMBOL] = {0};
        memcpy(row + MAX_HOLES, bytes + at, fewer(w->symbol, size - at));
        size_t column = 0;
        while (column < w->columns && w->hole[column] != first) column++;
        if (column == w->columns) {
            learn(w, first, row + MAX_HOLES);
            continue;
        }
        row[column] = 1;
        eliminate(w, row);
        remove_solved(w);
    }
}

void window_add_repair(window_in *w, uint32_t base, uint32_t end, uint32_t unit, const uint8_t *bytes, size_t size) {
    if (base >= end || !extend(w, end) || w->seen - base > RING || !add_columns(w, end)) return;
    for (size_t repair = 0; (repair + 1) * w->symbol <= size && w->equations < w->columns; repair++) {
        uint8_t row[MAX_HOLES + WIDE_SYMBOL] = {0};
        memcpy(row + MAX_HOLES, bytes + repair * w->symbol, w->symbol);
        for (uint32_t i = base; i < end; i++)
            if (is_known(w, i)) gf_add_scaled(row + MAX_HOLES, symbol_at(w, i), factor(unit, repair, i), w->symbol);
        for (size_t column = 0; column < w->columns; column++)
            if (w->hole[column] >= base && w->hole[column] < end) row[column] = factor(unit, repair, w->hole[column]);
        eliminate(w, row);
    }
    remove_solved(w);
}

size_t window_peek(uint8_t *out, const window_in *w, size_t skip, size_t size) {
    size_t copied = 0;
    while (copied < size) {
        size_t at = w->read + skip + copied, part = fewer(size - copied, w->symbol - at % w->symbol);
        uint32_t index = (uint32_t)(at / w->symbol);
        if (index >= w->seen || !is_known(w, index)) break;
        memcpy(out + copied, symbol_at(w, index) + at % w->symbol, part);
        copied += part;
    }
    return copied;
}
