/* The board layer for QEMU's netduinoplus2, whose STM32F405 has no clock control, generator or writable flash.
 * Entropy and storage are files of the host, by semihosting; start-up and the UART are the real board's.
 *
 * It holds no seed. On a real chip its first semihosting call faults, before the UART is even started.
 */
#include "../boards/stm32f405/serial.h"
#include "board.h"

#ifndef EMULATOR
#error "this board layer is for the emulator's image alone"
#endif

#define BANK_SIZE 256

enum { SYS_OPEN = 1, SYS_WRITE = 5, SYS_READ = 6, SYS_SEEK = 10 };
enum { MODE_READ = 1, MODE_UPDATE = 3 };

const char board_name[] = "stm32f405 under QEMU";

static uintptr_t random_file, storage_file;

/* Reading, writing and seeking give 0 when they succeed. */
static uintptr_t host_call(uintptr_t operation, uintptr_t first, uintptr_t second, uintptr_t third) {
    const uintptr_t arguments[] = {first, second, third};
    register uintptr_t r0 __asm__("r0") = operation;
    register const uintptr_t *r1 __asm__("r1") = arguments;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

#define OPEN(name, mode) host_call(SYS_OPEN, (uintptr_t)name, mode, sizeof name - 1)

static bool transfer(uintptr_t operation, uint8_t bank, uint8_t *data, size_t size) {
    return !host_call(SYS_SEEK, storage_file, (uintptr_t)bank * BANK_SIZE, 0) &&
           !host_call(operation, storage_file, (uintptr_t)data, size);
}

void board_start(void) {
    random_file = OPEN("/dev/urandom", MODE_READ);
    storage_file = OPEN("storage.bin", MODE_UPDATE);
    serial_start();
}

void board_feed_watchdog(void) {}

entropy_quality board_entropy(uint8_t out[32]) {
    return host_call(SYS_READ, random_file, (uintptr_t)out, 32) ? ENTROPY_FAULT : ENTROPY_FRESH;
}

void board_storage_read(uint8_t *out, uint8_t bank, size_t size) {
    for (size_t i = 0; i < size; i++) out[i] = 0xff;
    transfer(SYS_READ, bank, out, size);
}

bool board_storage_erase(uint8_t bank) {
    uint8_t cells[BANK_SIZE];
    for (size_t i = 0; i < sizeof cells; i++) cells[i] = 0xff;
    return transfer(SYS_WRITE, bank, cells, sizeof cells);
}

bool board_storage_program(uint8_t bank, const uint8_t *data, size_t size) {
    uint8_t cells[BANK_SIZE];
    board_storage_read(cells, bank, size);
    for (size_t i = 0; i < size; i++) cells[i] &= data[i];
    return transfer(SYS_WRITE, bank, cells, size);
}

/* The storage is a file, which nothing protects and no supply can spoil. */
read_protection board_protection(void) { return PROTECTION_OPEN; }

bool board_protect(read_protection level) {
    (void)level;
    return false;
}

bool board_detects_brown_out(void) { return true; }
