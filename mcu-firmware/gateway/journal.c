#include "journal.h"

#include <string.h>

#include "bytes.h"
#include "crc32.h"

#define NOWHERE UINT32_MAX
#define HEADER 8u

static uint32_t shape_of(const journal *j) { return j->version | (uint32_t)j->size << 16; }

static bool is_blank(uint32_t offset, size_t size) {
    const uint8_t *bytes = hardware_flash(offset);
    while (size && bytes[size - 1] == 0xFF) size--;
    return !size;
}

static uint32_t newest(const journal *j) {
    uint32_t found = NOWHERE;
    for (uint32_t at = j->offset; at < j->offset + 2 * FLASH_SECTOR; at += j->slot_size) {
        const uint8_t *slot = hardware_flash(at);
        if (load32(slot + 4) != shape_of(j) || load32(slot + HEADER + j->size) != crc32(0, slot, HEADER + j->size))
            continue;
        if (found == NOWHERE || load32(slot) > load32(hardware_flash(found))) found = at;
    }
    return found;
}

bool journal_load(void *record, const journal *j) {
    uint32_t at = newest(j);
    if (at != NOWHERE) memcpy(record, hardware_flash(at + HEADER), j->size);
    return at != NOWHERE;
}

/* It passes over a slot that a power cut has spoilt. */
static uint32_t blank_slot(const journal *j, uint32_t last) {
    uint32_t sector = last == NOWHERE ? j->offset : last - last % FLASH_SECTOR;
    for (uint32_t at = last == NOWHERE ? sector : last; at < sector + FLASH_SECTOR; at += j->slot_size)
        if (is_blank(at, j->slot_size)) return at;
    uint32_t other = sector == j->offset ? sector + FLASH_SECTOR : j->offset;
    hardware_erase(other);
    return other;
}

bool journal_save(const journal *j, const void *record) {
    uint32_t last = newest(j), at = blank_slot(j, last);
    uint8_t header[HEADER], check[4];
    store32(header, last == NOWHERE ? 1 : load32(hardware_flash(last)) + 1);
    store32(header + 4, shape_of(j));
    hardware_program(at, header, HEADER);
    hardware_program(at + HEADER, record, j->size);
    if (memcmp(hardware_flash(at), header, HEADER) || memcmp(hardware_flash(at + HEADER), record, j->size))
        return false;
    store32(check, crc32(0, hardware_flash(at), HEADER + j->size));
    hardware_program(at + HEADER + j->size, check, sizeof check);
    return newest(j) == at;
}

void journal_clear(const journal *j) {
    for (uint32_t at = j->offset; at < j->offset + 2 * FLASH_SECTOR; at += FLASH_SECTOR)
        if (!is_blank(at, FLASH_SECTOR)) hardware_erase(at);
}
