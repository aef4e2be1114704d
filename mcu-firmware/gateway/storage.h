/* What a board keeps in flash. Integers are little-endian.
 *
 * The provision comes with the firmware, in one file from mavsec/board/provision.py. The two journals lie outside that
 * file, so flashing it again takes back neither a revocation nor the count of starts. */
#ifndef GATEWAY_STORAGE_H
#define GATEWAY_STORAGE_H

#include "hardware.h"

#define PROVISION_AT 0x100000u
#define STANDING_AT (PROVISION_AT + FLASH_SECTOR)
#define TALLY_AT (STANDING_AT + 2 * FLASH_SECTOR)
#define STORAGE_END (TALLY_AT + 2 * FLASH_SECTOR)

typedef struct {
    uint8_t magic[4];   /* "MSB" and the version, 1; zeros in the bare firmware */
    uint8_t digest[32]; /* SHA-256 of the rest of the sector */
    uint8_t certificate[44], fleet_key[32], private_key[32], part_key[32], seed[32];
    uint32_t radio_baud;
    uint16_t light, settings_size, part_size, unused;
    mavsec_settings settings;
    uint8_t part[]; /* the node's standing when the file was made, as a fleet's update would give it */
} provision;

/* What the fleet has told this node. */

#define MOST_REVOKED 400
#define MOST_PAIRINGS 64

typedef struct {
    uint8_t certificate[44], psk[32];
    uint32_t serial;
    uint16_t epoch, revoked_count, pairing_count, unused;
    uint32_t revoked[MOST_REVOKED];
    uint32_t paired[MOST_PAIRINGS];
    uint16_t counts[MOST_PAIRINGS]; /* odd for a peer; 0 for one that only a key file of version 1 has named */
} standing;

typedef struct {
    uint32_t starts, crashes;
    uint32_t baud; /* at which the autopilot was last heard */
} tally;

#endif
