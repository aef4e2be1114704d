/* A record in flash that is replaced whole or not at all, whenever the power fails.
 *
 * Two sectors hold slots of one size. Each save takes a blank slot, and the sector with the newest record is never the
 * one that is erased.
 *
 *     slot:  sequence:32 | version:16 | size:16 | record | CRC-32 of all that
 */
#ifndef GATEWAY_JOURNAL_H
#define GATEWAY_JOURNAL_H

#include "hardware.h"

#define JOURNAL_OVERHEAD 12u

typedef struct {
    uint32_t offset, slot_size;
    uint16_t version, size;
} journal;

/* False, with `record` unchanged, if there is none. */
bool journal_load(void *record, const journal *j);

/* False if the flash did not take it. */
bool journal_save(const journal *j, const void *record);
void journal_clear(const journal *j);

#endif
