/* A Pico 2 and a XIAO have a plain LED, wired opposite ways. An RP2350-Zero has only a WS2812. */
#include "chip.h"

#define LED_PIN 25
#define WS2812_PIN 16
#define DIM_WHITE 0x10101000u /* whatever the order of its colours */

static void plain(bool high) {
    REG(high ? SIO_GPIO_OUT_SET : SIO_GPIO_OUT_CLR) = 1u << LED_PIN;
    REG(SIO_GPIO_OE_SET) = 1u << LED_PIN;
    connect_pin(LED_PIN, PIN_SIO);
}

/* A bit takes ten cycles at 8 MHz: high for three, its value for three, and low for four. */
static void start_ws2812(void) {
    enum { SET_PINDIRS_1 = 0xE081 };
    static const uint16_t PROGRAM[] = {
        0x6021, /* out x, 1 */
        0xE201, /* set pins, 1 [2] */
        0xA201, /* mov pins, x [2] */
        0xE100, /* set pins, 0 [1] */
        0x0000, /* jmp 0 */
    };
    reset_blocks(RESETS_RESET_PIO0);
    for (unsigned i = 0; i < sizeof PROGRAM / sizeof *PROGRAM; i++) REG(PIO0_INSTR_MEM0 + 4 * i) = PROGRAM[i];
    REG(PIO0_SM0_CLKDIV) = FIELD(PIO0_SM0_CLKDIV_INT, 18) | FIELD(PIO0_SM0_CLKDIV_FRAC, 192);
    REG(PIO0_SM0_SHIFTCTRL) = PIO0_SM0_SHIFTCTRL_AUTOPULL | FIELD(PIO0_SM0_SHIFTCTRL_PULL_THRESH, 24);
    REG(PIO0_SM0_PINCTRL) = FIELD(PIO0_SM0_PINCTRL_OUT_BASE, WS2812_PIN) | FIELD(PIO0_SM0_PINCTRL_OUT_COUNT, 1) |
                            FIELD(PIO0_SM0_PINCTRL_SET_BASE, WS2812_PIN) | FIELD(PIO0_SM0_PINCTRL_SET_COUNT, 1);
    REG(PIO0_SM0_INSTR) = SET_PINDIRS_1;
    REG(PIO0_CTRL) = 1;
    connect_pin(WS2812_PIN, PIN_PIO0);
}

void hardware_light(light_kind kind, bool on) {
    static struct { bool started, on; } lights[LIGHT_WS2812 + 1];
    if (lights[kind].started && lights[kind].on == on) return;
    if (kind == LIGHT_WS2812 && !lights[kind].started) start_ws2812();
    lights[kind].started = true;
    lights[kind].on = on;
    if (kind == LIGHT_WS2812)
        REG(PIO0_TXF0) = on ? DIM_WHITE : 0;
    else
        plain(on == (kind == LIGHT_HIGH));
}
