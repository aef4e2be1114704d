/* All that the firmware asks of a board. Nothing else touches a register. */
#ifndef BOARD_H
#define BOARD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

extern const char board_name[];

void board_start(void);
void board_feed_watchdog(void);

/* Sleeps, feeding the watchdog, until there is a byte. */
uint8_t board_receive(void);
void board_send(uint8_t byte);

typedef enum {
    ENTROPY_FAULT, /* the generator is broken */
    ENTROPY_NONE,  /* the bytes are no secret */
    ENTROPY_SEED,  /* a secret, but the same at every call */
    ENTROPY_FRESH,
} entropy_quality;

entropy_quality board_entropy(uint8_t out[32]);

/* Two banks of at least 256 bytes that behave as NOR flash does: erasing sets every bit, and programming only clears
 * bits, also of bytes that are programmed already. `size` is a multiple of four.
 */
void board_storage_read(uint8_t *out, uint8_t bank, size_t size);
bool board_storage_erase(uint8_t bank);
bool board_storage_program(uint8_t bank, const uint8_t *data, size_t size);

typedef enum {
    PROTECTION_UNKNOWN,
    PROTECTION_OPEN,    /* a debugger or a programmer reads the key */
    PROTECTION_STORAGE, /* it reads only RAM, where the key is too */
    PROTECTION_FULL,    /* it reads nothing, for good */
} read_protection;

read_protection board_protection(void);

/* Called only with a higher level than the present one. False if the firmware cannot set it. */
bool board_protect(read_protection level);

/* Whether the chip is held in reset while its supply is too low to write the storage. */
bool board_detects_brown_out(void);

/* The RAM that neither variables nor the stack have used since the reset. */
uint32_t board_ram_untouched(void);

#endif
