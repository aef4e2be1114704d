/* What the files of this board share. */
#ifndef RP2350_CHIP_H
#define RP2350_CHIP_H

#include "hardware.h"
#include "registers.h"

#define SYSTEM_HZ 150000000u

/* Bytes between an interrupt and the main loop. One of the two moves `head`, and the other `tail`. */
typedef struct {
    volatile uint8_t *bytes;
    uint32_t size; /* a power of two */
    volatile uint32_t head, tail;
} ring;

extern ring received[LINES], unsent[LINES];

static inline uint32_t ring_count(const ring *r) { return r->head - r->tail; }

static inline void ring_put(ring *r, uint8_t byte) {
    r->bytes[r->head & (r->size - 1)] = byte;
    r->head++;
}

static inline uint8_t ring_take(ring *r) {
    uint8_t byte = r->bytes[r->tail & (r->size - 1)];
    r->tail++;
    return byte;
}

static inline void interrupts_off(void) { __asm__ volatile("cpsid i" ::: "memory"); }
static inline void interrupts_on(void) { __asm__ volatile("cpsie i" ::: "memory"); }
static inline void enable_interrupt(unsigned n) { REG(n < 32 ? PPB_NVIC_ISER0 : PPB_NVIC_ISER1) = 1u << n % 32; }

typedef enum { PIN_UART = 2, PIN_SIO = 5, PIN_PIO0 = 6 } pin_function;

/* chip.c */
void chip_start(void);
void reset_blocks(uint32_t blocks);
void connect_pin(unsigned pin, pin_function function);
_Noreturn void crash(void);
void timer_interrupt(void);

/* Sleeps until then, or until any interrupt. False if it did not sleep, since bytes wait or the time has come. */
bool chip_sleep(mavsec_time until);

/* lines.c */
void port_interrupt(void);
void radio_interrupt(void);

/* usb.c. Its interrupt moves the port's bytes, and `usb_nudge` raises that. */
void usb_start(void);
void usb_nudge(void);
void usb_interrupt(void);

#endif
