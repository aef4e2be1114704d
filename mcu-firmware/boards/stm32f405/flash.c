/* The two banks are flash sectors 2 and 3. The processor stalls while either is erased or programmed.
 *
 * Writing 32 bits at a time needs 2.7 V, and a new chip runs on down to 1.7 V. So the first write sets the brown-out
 * reset to level 3, which is above 2.7 V, and no write begins or counts while the voltage detector finds the supply low.
 */
#include "board.h"
#include "bytes.h"
#include "registers.h"

#define FIRST_SECTOR 2u
#define BANK_AT(bank) (0x08000000u + 0x4000u * (FIRST_SECTOR + (bank)))

static bool supply_is_good(void) { return !(PWR_CSR & PWR_CSR_PVDO); }

static bool wait_for_flash(void) {
    __asm__ volatile("dsb" ::: "memory");
    while (FLASH_SR & FLASH_SR_BSY) continue;
    return !(FLASH_SR & FLASH_SR_ERRORS) && supply_is_good();
}

/* This erases and writes all the option bytes, so it is done only for a change. */
static bool set_options(uint32_t fields, uint32_t values) {
    if ((FLASH_OPTCR & fields) == values) return true;
    FLASH_SR = FLASH_SR_ERRORS;
    if (board_protection() == PROTECTION_FULL || !wait_for_flash()) return false;
    if (FLASH_OPTCR & FLASH_OPTCR_OPTLOCK) {
        FLASH_OPTKEYR = FLASH_OPTKEY1;
        FLASH_OPTKEYR = FLASH_OPTKEY2;
    }
    FLASH_OPTCR = (FLASH_OPTCR & ~fields) | values;
    FLASH_OPTCR |= FLASH_OPTCR_OPTSTRT;
    bool done = wait_for_flash();
    FLASH_OPTCR |= FLASH_OPTCR_OPTLOCK;
    return done;
}

read_protection board_protection(void) {
    uint32_t level = FLASH_OPTCR & FLASH_OPTCR_RDP;
    if (level == FLASH_OPTCR_RDP_LEVEL_0) return PROTECTION_OPEN;
    return level == FLASH_OPTCR_RDP_LEVEL_2 ? PROTECTION_FULL : PROTECTION_STORAGE;
}

/* Level 2 freezes the option bytes, so the brown-out level goes with it. */
bool board_protect(read_protection level) {
    uint32_t rdp = level == PROTECTION_FULL ? FLASH_OPTCR_RDP_LEVEL_2 : FLASH_OPTCR_RDP_LEVEL_1;
    return set_options(FLASH_OPTCR_RDP | FLASH_OPTCR_BOR_LEV, rdp | FLASH_OPTCR_BOR_LEVEL_3);
}

bool board_detects_brown_out(void) { return (FLASH_OPTCR & FLASH_OPTCR_BOR_LEV) == FLASH_OPTCR_BOR_LEVEL_3; }

static bool unlock(uint32_t operation) {
    board_feed_watchdog();
    /* A chip that was frozen without the level still has the detector. */
    set_options(FLASH_OPTCR_BOR_LEV, FLASH_OPTCR_BOR_LEVEL_3);
    if (!supply_is_good()) return false;
    wait_for_flash();
    if (FLASH_CR & FLASH_CR_LOCK) {
        FLASH_KEYR = FLASH_KEY1;
        FLASH_KEYR = FLASH_KEY2;
    }
    FLASH_SR = FLASH_SR_ERRORS;
    FLASH_CR = FLASH_CR_PSIZE_32 | operation;
    return true;
}

void board_storage_read(uint8_t *out, uint8_t bank, size_t size) {
    for (size_t i = 0; i < size; i += 4) store32(out + i, REGISTER(BANK_AT(bank) + i));
}

bool board_storage_erase(uint8_t bank) {
    if (!unlock(FLASH_CR_SER | FLASH_CR_SNB(FIRST_SECTOR + bank))) return false;
    FLASH_CR |= FLASH_CR_STRT;
    bool done = wait_for_flash();
    FLASH_CR = FLASH_CR_LOCK;
    return done;
}

bool board_storage_program(uint8_t bank, const uint8_t *data, size_t size) {
    if (!unlock(FLASH_CR_PG)) return false;
    bool done = true;
    for (size_t i = 0; done && i < size; i += 4) {
        REGISTER(BANK_AT(bank) + i) = load32(data + i);
        done = wait_for_flash();
    }
    FLASH_CR = FLASH_CR_LOCK;
    return done;
}
