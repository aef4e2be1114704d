/* Writes the flash through the boot ROM. Meanwhile nothing can be fetched from it, so interrupts wait, and a UART may
 * overrun: for under a millisecond for a page, and for 45 ms or so for an erasure. */
#include <string.h>

#include "chip.h"

#define MAPPED_AT 0x10000000u
#define PAGE 256u
#define ROM_LOOKUP_AT 0x16u
#define ROM_ARM_SECURE 4
#define BOOT_RAM 0x400E0000u /* where the ROM leaves the function that restores the flash's fast mode */
#define BLOCK 0x10000u
#define BLOCK_ERASE 0xD8

typedef void (*step)(void);

typedef struct {
    step connect, leave_mapped_mode, flush_cache, restore;
    void (*erase)(uint32_t offset, size_t size, uint32_t block, uint8_t block_command);
    void (*program)(uint32_t offset, const uint8_t *bytes, size_t size);
} routines;

static uintptr_t from_rom(char first, char second) {
    uintptr_t address = ROM_LOOKUP_AT;
    __asm__("" : "+r"(address)); /* or the compiler takes so low an address for a null pointer's */
    uintptr_t (*lookup)(uint32_t, uint32_t) = (uintptr_t(*)(uint32_t, uint32_t))(uintptr_t) * (const uint16_t *)address;
    return lookup((uint32_t)(first | second << 8), ROM_ARM_SECURE);
}

static __attribute__((section(".ram_code"), noipa, long_call)) void run(const routines *rom, uint32_t offset,
                                                                        const uint8_t *page) {
    rom->connect();
    rom->leave_mapped_mode();
    if (page)
        rom->program(offset, page, PAGE);
    else
        rom->erase(offset, FLASH_SECTOR, BLOCK, BLOCK_ERASE);
    rom->flush_cache();
    rom->restore();
}

/* Boot RAM cannot be run from, so its function is copied. */
static void change(uint32_t offset, const uint8_t *page) {
    static volatile uint32_t restore[64];
    for (unsigned i = 0; i < 64; i++) restore[i] = REG(BOOT_RAM + 4 * i);
    routines rom = {(step)from_rom('I', 'F'),
                    (step)from_rom('E', 'X'),
                    (step)from_rom('F', 'C'),
                    (step)((uintptr_t)restore | 1),
                    (void (*)(uint32_t, size_t, uint32_t, uint8_t))from_rom('R', 'E'),
                    (void (*)(uint32_t, const uint8_t *, size_t))from_rom('R', 'P')};
    hardware_feed_watchdog();
    interrupts_off();
    __asm__ volatile("dsb\n isb" ::: "memory");
    run(&rom, offset, page);
    interrupts_on();
}

const uint8_t *hardware_flash(uint32_t offset) { return (const uint8_t *)(MAPPED_AT + offset); }
void hardware_erase(uint32_t offset) { change(offset, NULL); }

/* Ones leave the rest of a page as it is. */
void hardware_program(uint32_t offset, const void *bytes, size_t size) {
    for (size_t done = 0, part; done < size; done += part) {
        uint8_t page[PAGE];
        size_t at = (offset + done) % PAGE;
        part = size - done < PAGE - at ? size - done : PAGE - at;
        memset(page, 0xFF, PAGE);
        memcpy(page + at, (const uint8_t *)bytes + done, part);
        change(offset + done - at, page);
    }
}
