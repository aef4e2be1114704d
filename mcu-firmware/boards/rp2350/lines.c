/* The autopilot is on UART 0, at GP0 (out) and GP1 (in). The radio is on UART 1, at GP4 (out) and GP5 (in). */
#include "chip.h"

static const struct {
    uint32_t shift, block;
    uint8_t pin, interrupt;
} UARTS[LINES] = {[PORT] = {0, RESETS_RESET_UART0, 0, UART0_IRQ},
                  [RADIO] = {UART1_UARTDR - UART0_UARTDR, RESETS_RESET_UART1, 4, UART1_IRQ}};

#define UART(which, name) REG(UART0_##name + UARTS[which].shift)
#define RECEIVING (UART0_UARTIMSC_RXIM | UART0_UARTIMSC_RTIM)

static uint8_t radio_bytes[2][RADIO_BUFFER], port_in[PORT_BUFFER], port_out[PORT_OUT_BUFFER];
ring received[LINES] = {[RADIO] = {radio_bytes[0], RADIO_BUFFER, 0, 0}, [PORT] = {port_in, PORT_BUFFER, 0, 0}};
ring unsent[LINES] = {[RADIO] = {radio_bytes[1], RADIO_BUFFER, 0, 0}, [PORT] = {port_out, PORT_OUT_BUFFER, 0, 0}};
static volatile uint32_t overruns;
static bool port_is_usb;

/* The UART interrupts as its FIFO drains past a level, so one is asked for only once the FIFO has been filled. */
static void transmit(line which) {
    ring *r = &unsent[which];
    while (ring_count(r) && !(UART(which, UARTFR) & UART0_UARTFR_TXFF)) UART(which, UARTDR) = ring_take(r);
    UART(which, UARTIMSC) = RECEIVING | (ring_count(r) ? UART0_UARTIMSC_TXIM : 0);
}

/* A byte with a framing error is kept: checksums deal with it, and it shows a wrong baud. */
static void serve(line which) {
    ring *r = &received[which];
    while (!(UART(which, UARTFR) & UART0_UARTFR_RXFE)) {
        uint32_t data = UART(which, UARTDR);
        bool full = ring_count(r) == r->size;
        if (full || data & UART0_UARTDR_OE) overruns++;
        if (!full) ring_put(r, (uint8_t)data);
    }
    transmit(which);
}

void port_interrupt(void) { serve(PORT); }
void radio_interrupt(void) { serve(RADIO); }

void hardware_open(line which, uint32_t baud) {
    if (baud == OVER_USB) {
        port_is_usb = true;
        usb_start();
        return;
    }
    uint32_t sixty_fourths = (4 * SYSTEM_HZ + baud / 2) / baud;
    interrupts_off();
    reset_blocks(UARTS[which].block);
    UART(which, UARTIBRD) = sixty_fourths / 64;
    UART(which, UARTFBRD) = sixty_fourths % 64;
    UART(which, UARTLCR_H) = UART0_UARTLCR_H_WLEN | UART0_UARTLCR_H_FEN; /* which also latches the divisor */
    UART(which, UARTCR) = UART0_UARTCR_UARTEN | UART0_UARTCR_TXE | UART0_UARTCR_RXE;
    UART(which, UARTIMSC) = RECEIVING;
    received[which].tail = received[which].head;
    unsent[which].tail = unsent[which].head;
    connect_pin(UARTS[which].pin, PIN_UART);
    connect_pin(UARTS[which].pin + 1u, PIN_UART);
    enable_interrupt(UARTS[which].interrupt);
    interrupts_on();
}

size_t hardware_read(uint8_t *out, size_t room, line which) {
    size_t size = 0;
    while (size < room && ring_count(&received[which])) out[size++] = ring_take(&received[which]);
    if (size && which == PORT && port_is_usb) usb_nudge();
    return size;
}

void hardware_write(line which, const uint8_t *bytes, size_t size) {
    while (size--) ring_put(&unsent[which], *bytes++);
    interrupts_off();
    if (which == PORT && port_is_usb)
        usb_nudge();
    else
        transmit(which);
    interrupts_on();
}

size_t hardware_unsent(line which) { return ring_count(&unsent[which]); }

void hardware_discard_unsent(line which) {
    interrupts_off();
    unsent[which].tail = unsent[which].head;
    interrupts_on();
}

uint32_t hardware_overruns(void) { return overruns; }
