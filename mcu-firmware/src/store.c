/* A save writes the other bank, and leaves the record before it. So the key is in both banks, and a write that a
 * sagging supply spoils, even one that reads back right at first, costs one copy of two.
 *
 * A write that was cut at its very end can leave weak bits, which read right at one boot and wrong at the next. So a
 * save first programs the current record again, in place, before it erases the only other copy.
 */
#include "store.h"

#include "board.h"
#include "bytes.h"
#include "crc32.h"

_Static_assert(sizeof(record) == 152, "the stored format is fixed");

static const uint8_t format[3] = {'m', 's', 1};

static uint8_t *bytes_of(record *r) { return (uint8_t *)r; }

void store_load(store *s) {
    record candidate;
    mavsec_wipe(s, sizeof *s);
    for (uint8_t bank = 0; bank < 2; bank++) {
        board_storage_read(bytes_of(&candidate), bank, sizeof candidate);
        if (!mavsec_equal(candidate.format, format, 2)) continue;
        if (crc32(0, bytes_of(&candidate), sizeof candidate) != CRC32_RESIDUE) continue;
        if (s->found && load32(candidate.serial) < load32(s->current.serial)) continue;
        s->current = candidate;
        s->bank = bank;
        s->found = true;
    }
    mavsec_wipe(&candidate, sizeof candidate);
}

bool store_is_readable(const store *s) { return !s->found || mavsec_equal(s->current.format, format, sizeof format); }

static bool program(uint8_t bank, record *r) {
    record written;
    bool done = board_storage_program(bank, bytes_of(r), sizeof *r);
    board_storage_read(bytes_of(&written), bank, sizeof written);
    done &= mavsec_equal(bytes_of(&written), bytes_of(r), sizeof *r);
    mavsec_wipe(&written, sizeof written);
    return done;
}

status store_save(store *s, record *next) {
    uint8_t old = s->bank, other = old ^ 1;
    bytes_copy(next->format, format, sizeof format);
    store32(next->serial, load32(s->current.serial) + 1);
    store32(next->check, crc32(0, bytes_of(next), offsetof(record, check)));
    bool saved = (!s->found || program(old, &s->current)) && board_storage_erase(other) && program(other, next);
    if (saved) {
        s->current = *next;
        s->bank = other;
        s->found = true;
    }
    mavsec_wipe(next, sizeof *next);
    return saved ? STATUS_OK : STATUS_STORAGE;
}

status store_replace(store *s, record *next) {
    status result = store_save(s, next);
    if (result != STATUS_OK) return result;
    *next = s->current;
    return store_save(s, next);
}
