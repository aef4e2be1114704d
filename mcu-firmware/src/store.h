/* The one record that outlives a reset. A power cut at any point leaves the old record or the new one.
 *
 * It lives in one of two banks: flash sectors 2 and 3 on the STM32, and EEPROM addresses 256 and 512 on the AVR. Of
 * those that start with "ms" and pass their CRC-32, the one with the higher serial counts. A change of the secret is
 * saved twice, which removes the old one.
 */
#ifndef STORE_H
#define STORE_H

#include "protocol.h"

typedef enum { STAGE_BLANK, STAGE_REQUESTED, STAGE_ENROLLED } stage;

/* Every later format keeps this size, the first two fields and the last. */
typedef struct {
    uint8_t format[3];
    uint8_t serial[4];
    uint8_t stage;
    uint8_t seed[32];
    uint8_t secret[32]; /* the request's, and then the private key */
    uint8_t fleet_key[32];
    uint8_t certificate[44];
    uint8_t check[4];
} record;

typedef struct {
    record current;
    uint8_t bank;
    bool found;
} store;

/* With nothing stored, the current record is a blank one. */
void store_load(store *s);

bool store_is_readable(const store *s);

/* Fills in the format, serial and check of `next`, makes it the current record, and wipes it. */
status store_save(store *s, record *next);

/* The same in both banks, for a record with another secret: the old one is gone, and the new one is there twice. */
status store_replace(store *s, record *next);

#endif
