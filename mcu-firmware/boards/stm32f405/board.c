/* A real STM32F405 at 3.3 V: clocks, watchdog and random number generator. */
#include "board.h"

#include "bytes.h"
#include "registers.h"
#include "serial.h"

#ifdef EMULATOR
#error "the emulator's board layer and the real one do not go in one image"
#endif

_Static_assert(CRYSTAL_MHZ >= 4 && CRYSTAL_MHZ <= 26, "the oscillator takes a crystal of 4 to 26 MHz");

#define INTERNAL_MHZ 16u
#define PATIENCE 400000u /* polls: at least 0.1 s at 16 MHz */

const char board_name[] = "stm32f405";

/* 8 s at the nominal 32 kHz, and 5.5 s at the fastest. Erasing a sector takes half a second at most. */
static void start_watchdog(void) {
    IWDG_KR = IWDG_KR_START;
    IWDG_KR = IWDG_KR_ACCESS;
    IWDG_PR = 4;
    IWDG_RLR = 0xfff;
    while (IWDG_SR) continue;
    board_feed_watchdog();
}

/* 168 MHz, and 48 MHz for the generator. Without a crystal it runs on the internal oscillator, whose drift with
 * temperature can be more than a UART bears. The flash's data cache stays off, so that reads show what is stored.
 */
static void start_clocks(void) {
    RCC_CR |= RCC_CR_HSEON;
    for (uint32_t i = 0; i < PATIENCE && !(RCC_CR & RCC_CR_HSERDY); i++) continue;
    uint32_t source = RCC_CR & RCC_CR_HSERDY ? RCC_PLLCFGR_HSE | CRYSTAL_MHZ : INTERNAL_MHZ;
    RCC_PLLCFGR = (RCC_PLLCFGR & ~RCC_PLLCFGR_FIELDS) | source | 336u << 6 | 7u << 24;
    RCC_CR |= RCC_CR_PLLON;
    while (!(RCC_CR & RCC_CR_PLLRDY)) continue;
    FLASH_ACR = 5 | FLASH_ACR_PRFTEN | FLASH_ACR_ICEN;
    while ((FLASH_ACR & FLASH_ACR_LATENCY) != 5) continue;
    RCC_CFGR = RCC_CFGR_PPRE1_DIV4 | RCC_CFGR_PPRE2_DIV2;
    RCC_CFGR |= RCC_CFGR_SW_PLL;
    while ((RCC_CFGR & RCC_CFGR_SWS) != RCC_CFGR_SWS_PLL) continue;
}

/* flash.c asks it before each write. Starting the clocks gives it time to settle. */
static void start_voltage_detector(void) {
    RCC_APB1ENR |= RCC_APB1ENR_PWR;
    (void)RCC_APB1ENR; /* the clock takes two cycles to arrive */
    PWR_CR |= PWR_CR_PLS_LEVEL_5 | PWR_CR_PVDE;
}

void board_start(void) {
    start_watchdog();
    start_voltage_detector();
    start_clocks();
    RCC_AHB2ENR |= RCC_AHB2ENR_RNG;
    serial_start();
}

void board_feed_watchdog(void) { IWDG_KR = IWDG_KR_RELOAD; }

static bool random_word(uint32_t *out) {
    for (uint32_t i = 0; i < PATIENCE; i++) {
        uint32_t state = RNG_SR;
        if (state & RNG_SR_ERRORS) return false;
        if (state & RNG_SR_DRDY) {
            *out = RNG_DR;
            return true;
        }
    }
    return false;
}

/* As the manual asks, the first word is only compared with, and no word may equal the one before it. Starting the
 * generator anew for each draw is also its way out of a seed error.
 */
entropy_quality board_entropy(uint8_t out[32]) {
    uint32_t previous = 0, word = 0;
    RNG_SR = 0;
    RNG_CR = RNG_CR_RNGEN;
    bool working = random_word(&previous);
    for (uint8_t i = 0; i < 32; i += 4, previous = word) {
        working = working && random_word(&word) && word != previous;
        store32(out + i, word);
    }
    RNG_CR = 0;
    return working ? ENTROPY_FRESH : ENTROPY_FAULT;
}
