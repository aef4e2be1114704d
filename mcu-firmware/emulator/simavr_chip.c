/* simavr-chip FIRMWARE.hex EEPROM.bin: runs the ATmega2560's real binary, with USART0 on standard input and output.
 * The EEPROM's file follows every write. It ends when its input does. The fuses are a new chip's, or those in
 * $AVR_FUSES: low, lock, extended and high, as eight hexadecimal digits.
 */
#include <avr_eeprom.h>
#include <avr_uart.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "avr_machine.h"

#define EEPROM_SIZE 4096
enum { EECR = 0x3f, EEDR = 0x40, EEARL = 0x41, EEARH = 0x42, EEPE = 1 << 1, SPMCSR = 0x57, READ_FUSES = 0x09 };

static int eeprom_file;
static int uart_is_full;
static avr_irq_t *uart;

static void on_output(avr_irq_t *irq, uint32_t value, void *unused) {
    (void)irq, (void)unused;
    uint8_t byte = (uint8_t)value;
    if (write(STDOUT_FILENO, &byte, 1) != 1) exit(EXIT_SUCCESS);
}

static void on_flow(avr_irq_t *irq, uint32_t value, void *unused) {
    (void)unused;
    if (value) uart_is_full = irq == uart + UART_IRQ_OUT_XOFF;
}

static void on_eeprom_control(avr_t *avr, avr_io_addr_t address, uint8_t value, void *unused) {
    (void)address, (void)unused;
    off_t at = avr->data[EEARH] << 8 | avr->data[EEARL];
    if (value & EEPE && pwrite(eeprom_file, &avr->data[EEDR], 1, at) != 1) exit(EXIT_FAILURE);
}

/* simavr has no reading of fuses. For the few cycles in which LPM gives them, they change places with the flash. */
static avr_cycle_count_t swap_fuses(avr_t *avr, avr_cycle_count_t when, void *fuses) {
    (void)when;
    uint8_t flash[4];
    memcpy(flash, avr->flash, 4);
    memcpy(avr->flash, fuses, 4);
    memcpy(fuses, flash, 4);
    return 0;
}

static void on_program_control(avr_t *avr, avr_io_addr_t address, uint8_t value, void *fuses) {
    (void)address;
    if (value != READ_FUSES) return;
    swap_fuses(avr, 0, fuses);
    avr_cycle_timer_register(avr, 5, swap_fuses, fuses);
}

/* The chip waits for input in real time, but not for its own UART. */
static void on_sleep(avr_t *avr, avr_cycle_count_t cycles) {
    struct pollfd input = {STDIN_FILENO, POLLIN, 0};
    int milliseconds = (int)(cycles / (avr->frequency / 1000));
    if (uart_is_full || poll(&input, 1, milliseconds) <= 0) return;
    uint8_t byte;
    if (read(STDIN_FILENO, &byte, 1) != 1) exit(EXIT_SUCCESS);
    avr_raise_irq(uart + UART_IRQ_INPUT, byte);
}

int main(int count, char **arguments) {
    if (count != 3) return EXIT_FAILURE;
    avr_t *avr = avr_machine(arguments[1]);

    uint8_t cells[EEPROM_SIZE];
    eeprom_file = open(arguments[2], O_RDWR);
    if (read(eeprom_file, cells, sizeof cells) != sizeof cells) return EXIT_FAILURE;
    avr_ioctl(avr, AVR_IOCTL_EEPROM_SET, &(avr_eeprom_desc_t){cells, 0, sizeof cells});
    avr_register_io_write(avr, EECR, on_eeprom_control, NULL);

    unsigned long bits = strtoul(getenv("AVR_FUSES") ? getenv("AVR_FUSES") : "62ffff99", NULL, 16);
    uint8_t fuses[4] = {(uint8_t)(bits >> 24), (uint8_t)(bits >> 16), (uint8_t)(bits >> 8), (uint8_t)bits};
    avr_register_io_write(avr, SPMCSR, on_program_control, fuses);

    uint32_t no_flags = 0;
    avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &no_flags);
    uart = avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), 0);
    avr_irq_register_notify(uart + UART_IRQ_OUTPUT, on_output, NULL);
    avr_irq_register_notify(uart + UART_IRQ_OUT_XON, on_flow, NULL);
    avr_irq_register_notify(uart + UART_IRQ_OUT_XOFF, on_flow, NULL);
    avr->sleep = on_sleep;

    while (avr_is_alive(avr_run(avr))) continue;
    return EXIT_FAILURE;
}
