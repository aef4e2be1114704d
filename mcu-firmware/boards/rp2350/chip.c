/* Clocks, time, the watchdog and the noise source. The sequences follow the maker's SDK. */
#include "chip.h"

#include "bytes.h"

#define CRYSTAL_MHZ 12
#define WATCHDOG_MICROSECONDS 3000000u
#define CRASHED 0x6d617663u /* in a scratch register, which outlasts a restart */
#define SAMPLE_CYCLES 100   /* between samples of the noise source, for its jitter to build up */

static start_cause cause;

static void await(uint32_t address, uint32_t bits) {
    while ((REG(address) & bits) != bits) continue;
}

void reset_blocks(uint32_t blocks) {
    SET(RESETS_RESET) = blocks;
    CLEAR(RESETS_RESET) = blocks;
    await(RESETS_RESET_DONE, blocks);
}

/* A pad starts isolated, and this write ends that. The pull-up keeps an unwired input quiet. */
void connect_pin(unsigned pin, pin_function function) {
    REG(IO_BANK0_GPIO0_CTRL + 8 * pin) = function;
    REG(PADS_BANK0_GPIO0 + 4 * pin) =
        PADS_BANK0_GPIO0_IE | PADS_BANK0_GPIO0_PUE | PADS_BANK0_GPIO0_SCHMITT | FIELD(PADS_BANK0_GPIO0_DRIVE, 1);
}

static void start_pll(uint32_t pll, uint32_t vco_mhz, uint32_t first_divider, uint32_t second_divider) {
    uint32_t shift = pll - PLL_SYS_CS;
    REG(pll) = 1;
    REG(PLL_SYS_FBDIV_INT + shift) = vco_mhz / CRYSTAL_MHZ;
    CLEAR(PLL_SYS_PWR + shift) = PLL_SYS_PWR_PD | PLL_SYS_PWR_VCOPD;
    await(pll, PLL_SYS_CS_LOCK);
    REG(PLL_SYS_PRIM + shift) =
        FIELD(PLL_SYS_PRIM_POSTDIV1, first_divider) | FIELD(PLL_SYS_PRIM_POSTDIV2, second_divider);
    CLEAR(PLL_SYS_PWR + shift) = PLL_SYS_PWR_POSTDIVPD;
}

/* Source 0 of each clock's auxiliary selector is the one wanted: the system's PLL, the system clock, and USB's PLL. */
static void start_clocks(void) {
    enum { RANGE_1_TO_15_MHZ = 0xAA0, ENABLE = 0xFAB, SIX_MILLISECONDS = 282, FROM_CRYSTAL = 2 };
    REG(CLOCKS_CLK_SYS_RESUS_CTRL) = 0;
    REG(XOSC_CTRL) = FIELD(XOSC_CTRL_FREQ_RANGE, RANGE_1_TO_15_MHZ);
    REG(XOSC_STARTUP) = SIX_MILLISECONDS;
    SET(XOSC_CTRL) = FIELD(XOSC_CTRL_ENABLE, ENABLE);
    await(XOSC_STATUS, XOSC_STATUS_STABLE);

    CLEAR(CLOCKS_CLK_SYS_CTRL) = CLOCKS_CLK_SYS_CTRL_SRC;
    await(CLOCKS_CLK_SYS_SELECTED, 1);
    REG(CLOCKS_CLK_REF_CTRL) = FIELD(CLOCKS_CLK_REF_CTRL_SRC, FROM_CRYSTAL);
    await(CLOCKS_CLK_REF_SELECTED, 1 << FROM_CRYSTAL);
    REG(CLOCKS_CLK_REF_DIV) = FIELD(CLOCKS_CLK_REF_DIV_INT, 1);

    reset_blocks(RESETS_RESET_PLL_SYS | RESETS_RESET_PLL_USB);
    start_pll(PLL_SYS_CS, 1500, 5, 2);
    start_pll(PLL_USB_CS, 1200, 5, 5);
    REG(CLOCKS_CLK_SYS_CTRL) = 0;
    SET(CLOCKS_CLK_SYS_CTRL) = CLOCKS_CLK_SYS_CTRL_SRC;
    await(CLOCKS_CLK_SYS_SELECTED, 2);
    REG(CLOCKS_CLK_SYS_DIV) = FIELD(CLOCKS_CLK_SYS_DIV_INT, 1);
    REG(CLOCKS_CLK_PERI_DIV) = FIELD(CLOCKS_CLK_PERI_DIV_INT, 1);
    REG(CLOCKS_CLK_PERI_CTRL) = CLOCKS_CLK_PERI_CTRL_ENABLE;
    REG(CLOCKS_CLK_USB_DIV) = FIELD(CLOCKS_CLK_USB_DIV_INT, 1);
    REG(CLOCKS_CLK_USB_CTRL) = CLOCKS_CLK_USB_CTRL_ENABLE;

    REG(TICKS_TIMER0_CYCLES) = REG(TICKS_WATCHDOG_CYCLES) = CRYSTAL_MHZ;
    REG(TICKS_TIMER0_CTRL) = 1;
    REG(TICKS_WATCHDOG_CTRL) = 1;
}

/* The watchdog resets all but the oscillators. The boot ROM would take a mark in scratch register 4 as an order. */
static void arm_watchdog(void) {
    bool crashed = REG(WATCHDOG_REASON) & WATCHDOG_REASON_TIMER || REG(WATCHDOG_SCRATCH0) == CRASHED;
    uint32_t power = REG(POWMAN_CHIP_RESET) & (POWMAN_CHIP_RESET_HAD_POR | POWMAN_CHIP_RESET_HAD_BOR);
    bool sagged = !REG(WATCHDOG_REASON) && power == POWMAN_CHIP_RESET_HAD_BOR;
    cause = crashed ? WATCHDOG_BIT : sagged ? BROWNED_OUT : POWERED_ON;
    REG(WATCHDOG_SCRATCH0) = 0;
    REG(WATCHDOG_SCRATCH4) = 0;
    REG(WATCHDOG_CTRL) = 0;
    SET(PSM_WDSEL) = 0x1FFFFFF & ~(PSM_WDSEL_ROSC | PSM_WDSEL_XOSC);
    hardware_feed_watchdog();
    REG(WATCHDOG_CTRL) = WATCHDOG_CTRL_ENABLE;
}

void chip_start(void) {
    arm_watchdog();
    start_clocks();
    reset_blocks(RESETS_RESET_IO_BANK0 | RESETS_RESET_PADS_BANK0 | RESETS_RESET_TIMER0 | RESETS_RESET_TRNG);
    REG(TIMER0_INTE) = 1;
    enable_interrupt(TIMER0_IRQ_0);
    interrupts_on();
}

start_cause hardware_start_cause(void) { return cause; }
void hardware_feed_watchdog(void) { REG(WATCHDOG_LOAD) = WATCHDOG_MICROSECONDS; }

void hardware_restart(void) {
    SET(WATCHDOG_CTRL) = WATCHDOG_CTRL_TRIGGER;
    for (;;) continue;
}

void crash(void) {
    REG(WATCHDOG_SCRATCH0) = CRASHED;
    hardware_restart();
}

/* Time */

mavsec_time hardware_now(void) {
    uint32_t high, low;
    do {
        high = REG(TIMER0_TIMERAWH);
        low = REG(TIMER0_TIMERAWL);
    } while (high != REG(TIMER0_TIMERAWH));
    return (mavsec_time)high << 32 | low;
}

void timer_interrupt(void) { REG(TIMER0_INTR) = 1; }

/* An interrupt that is held off still ends the sleep, so none can slip in between the test and it. */
bool chip_sleep(mavsec_time until) {
    interrupts_off();
    REG(TIMER0_ALARM0) = (uint32_t)until;
    bool idle = !ring_count(&received[RADIO]) && !ring_count(&received[PORT]) && hardware_now() < until;
    if (idle) __asm__ volatile("dsb\n wfi" ::: "memory");
    interrupts_on();
    return idle;
}

/* Randomness. The block's own filters are bypassed, as the boot ROM does it, and the gateway hashes and tests. */

bool hardware_noise(uint8_t out[NOISE_BLOCK]) {
    REG(TRNG_SAMPLE_CNT1) = SAMPLE_CYCLES;
    REG(TRNG_TRNG_DEBUG_CONTROL) = UINT32_MAX;
    REG(TRNG_RND_SOURCE_ENABLE) = 1;
    REG(TRNG_RNG_ICR) = UINT32_MAX;
    /* A turn takes several cycles, so this is several times what the samples need. */
    for (unsigned patience = 8 * NOISE_BLOCK * SAMPLE_CYCLES; patience--;)
        if (REG(TRNG_TRNG_VALID) & 1 && !(REG(TRNG_TRNG_BUSY) & 1)) break;
    if (REG(TRNG_TRNG_BUSY) & 1) return false;
    for (unsigned at = 0; at < NOISE_BLOCK; at += 4) store32(out + at, REG(TRNG_EHR_DATA0 + at));
    return true;
}

void hardware_serial_number(uint8_t out[8]) {
    store32(out, REG(OTP_DATA_CHIPID0));
    store32(out + 4, REG(OTP_DATA_CHIPID0 + 4));
}
