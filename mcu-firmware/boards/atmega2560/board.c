/* The ATmega2560 at 16 MHz, with the host on USART0, as on an Arduino Mega.
 *
 * EEPROM: a seed of 32 bytes from the programmer at 0, and the two banks at 256 and 512.
 */
#include "board.h"

#include <avr/boot.h>
#include <avr/eeprom.h>
#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/sleep.h>
#include <avr/wdt.h>

#include "../paint.h"
#include "../ring.h"

#define BANK_SIZE 256u
#define BANK_AT(bank) (BANK_SIZE * (1u + (bank)))

const char board_name[] = "atmega2560";

extern uint8_t __heap_start[];
static ring received;

ISR(USART0_RX_vect) { ring_put(&received, UDR0); }

/* Only ends the sleep, twice a second or more, so that the watchdog is fed. */
EMPTY_INTERRUPT(TIMER1_OVF_vect)

/* A watchdog that caused the reset is still running, at 15 ms. This comes before the variables are set up. */
__attribute__((naked, used, section(".init3"))) static void slow_down_watchdog(void) {
    MCUSR = 0;
    wdt_enable(WDTO_8S);
}

void board_start(void) {
    paint_stack(__heap_start);
    UCSR0A = _BV(U2X0);
    UBRR0 = 16; /* 117647 baud, which is as near to 115200 as 16 MHz allows */
    UCSR0C = _BV(UCSZ01) | _BV(UCSZ00);
    UCSR0B = _BV(RXEN0) | _BV(TXEN0) | _BV(RXCIE0);
    PORTE |= _BV(PE0); /* an open receive line stays idle */
    TCCR1A = 0;
    TCCR1B = _BV(CS11) | _BV(CS10);
    TIMSK1 = _BV(TOIE1);
    SMCR = _BV(SE); /* the idle mode */
    sei();
}

void board_feed_watchdog(void) { wdt_reset(); }

uint8_t board_receive(void) {
    for (;;) {
        wdt_reset();
        cli();
        if (!ring_is_empty(&received)) break;
        /* The instruction after sei still runs before any interrupt, so no byte slips in between. */
        __asm__ volatile("sei\n sleep" ::: "memory");
    }
    sei();
    return ring_take(&received);
}

void board_send(uint8_t byte) {
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = byte;
}

entropy_quality board_entropy(uint8_t out[32]) {
    uint8_t all = 0xff, any = 0;
    eeprom_read_block(out, (const void *)0, 32);
    for (uint8_t i = 0; i < 32; i++) all &= out[i], any |= out[i];
    return all == 0xff || any == 0 ? ENTROPY_NONE : ENTROPY_SEED;
}

void board_storage_read(uint8_t *out, uint8_t bank, size_t size) {
    eeprom_read_block(out, (const void *)BANK_AT(bank), size);
}

/* The usual write erases its byte first, and a cut between the two would damage a record that is only being made
 * firm. So erasing and writing are separate operations here, as in flash.
 */
static void start_eeprom(uint16_t address, uint8_t value, uint8_t mode) {
    eeprom_busy_wait();
    EEAR = address;
    EEDR = value;
    EECR = mode;
    cli();
    /* The second bit must be set within four cycles of the first. */
    __asm__ volatile("sbi %0, %1\n sbi %0, %2" ::"I"(_SFR_IO_ADDR(EECR)), "I"(EEMPE), "I"(EEPE));
    sei();
    eeprom_busy_wait();
    wdt_reset();
}

bool board_storage_erase(uint8_t bank) {
    for (uint16_t i = 0; i < BANK_SIZE; i++) start_eeprom(BANK_AT(bank) + i, 0xff, _BV(EEPM0));
    return true;
}

bool board_storage_program(uint8_t bank, const uint8_t *data, size_t size) {
    for (uint16_t i = 0; i < size; i++) start_eeprom(BANK_AT(bank) + i, data[i], _BV(EEPM1));
    return true;
}

/* The read must follow its request within three cycles, and fails while the EEPROM is written. */
static uint8_t read_fuses(uint16_t which) {
    eeprom_busy_wait();
    cli();
    uint8_t bits = boot_lock_fuse_bits_get(which);
    sei();
    return bits;
}

/* A programmed bit reads as 0. With EESAVE, the chip erase that clears the lock would leave the key. */
read_protection board_protection(void) {
    enum { LOCK_MODE = 0x03, KEEP_EEPROM = 0x08 };
    bool locked = !(read_fuses(GET_LOCK_BITS) & LOCK_MODE) && read_fuses(GET_HIGH_FUSE_BITS) & KEEP_EEPROM;
    return locked ? PROTECTION_STORAGE : PROTECTION_OPEN;
}

/* Only a programmer can write these lock bits. */
bool board_protect(read_protection level) {
    (void)level;
    return false;
}

bool board_detects_brown_out(void) {
    enum { BOD_LEVEL = 0x07 };
    return (read_fuses(GET_EXTENDED_FUSE_BITS) & BOD_LEVEL) != BOD_LEVEL;
}

uint32_t board_ram_untouched(void) { return paint_left(__heap_start); }
