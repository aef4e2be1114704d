/* The vectors, the mark by which the boot ROM knows an image, and the main loop. */
#include <string.h>

#include "chip.h"
#include "gateway.h"

#define INTERRUPTS 52
#define PAINT 0xA5 /* the stack's deepest reach can be read off later */

extern uint8_t data_start[], data_end[], data_image[], zeros_start[], zeros_end[], stack_bottom[], stack_top[];

_Noreturn void reset(void);

typedef void (*handler)(void);

/* No other interrupt is ever enabled. */
static const __attribute__((section(".vectors"), used)) struct {
    void *stack;
    handler reset, exceptions[14], interrupts[INTERRUPTS];
    uint32_t mark[5]; /* a block of one item: an image for the Arm cores, in secure mode */
} VECTORS = {stack_top,
             reset,
             {crash, crash, crash, crash, crash, crash, crash, crash, crash, crash, crash, crash, crash, crash},
             {[TIMER0_IRQ_0] = timer_interrupt,
              [USBCTRL_IRQ] = usb_interrupt,
              [UART0_IRQ] = port_interrupt,
              [UART1_IRQ] = radio_interrupt},
             {0xFFFFDED3, 0x10210142, 0x000001FF, 0, 0xAB123579}};

static __attribute__((noinline, noreturn)) void run(void) {
    static gateway g;
    static uint64_t memory[LINK_MEMORY / 8];
    chip_start();
    gateway_start(&g, memory, sizeof memory);
    for (bool waited = false;;) waited = chip_sleep(gateway_step(&g, waited));
}

/* A stack that overflows faults at its limit, and so restarts the board. */
void reset(void) {
    interrupts_off();
    __asm__ volatile("msr msplim, %0" ::"r"(stack_bottom));
    REG(PPB_VTOR) = (uintptr_t)&VECTORS;
    REG(PPB_CPACR) |= PPB_CPACR_CP10 | PPB_CPACR_CP11;
    __asm__ volatile("dsb\n isb" ::: "memory");
    memcpy(data_start, data_image, (size_t)(data_end - data_start));
    memset(zeros_start, 0, (size_t)(zeros_end - zeros_start));
    memset(stack_bottom, PAINT, (size_t)(stack_top - stack_bottom) - 256);
    run();
}
