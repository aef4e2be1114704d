/* The firmware as a process, on a board whose storage is a model of NOR flash and whose power can be cut.
 *
 *     request: kind, size (2), data        reply: size (2), data
 *
 *     P  power on: steps until the cut (2; 0 for never), tear, how weak bits read, bytes a step, entropy, stuck?
 *     B  bytes for the UART; the reply is whether the power is still on, and what the firmware sent
 *     G  get the storage        S  set it
 *
 * A step programs one unit, or erases the bank (flash, with units of 4) or one byte of it (EEPROM, with units of 1).
 * A bit that a step was changing when the power went is left as it was, changed, or weak. A weak bit reads as 0 or
 * as 1, anew at each boot, until it is programmed or erased in full.
 */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "coprocessor.h"

#define BANK_SIZE 256

enum { NOTHING, EVERYTHING, SOME }; /* which bits a torn step leaves weak, and which weak bits read as 1 */

const char board_name[] = "host";

static struct { uint8_t cells[2][BANK_SIZE], weak[2][BANK_SIZE]; } flash;
static uint8_t weak_reading[2][BANK_SIZE];
static uint8_t tear, unit, entropy, stuck;
static unsigned steps_left;
static bool powered;
static jmp_buf power_cut;
static uint8_t output[65535];
static size_t output_size;

static uint8_t some_bits(uint8_t which) { return which == SOME ? (uint8_t)rand() : which == EVERYTHING ? 0xff : 0; }

/* `data` is NULL to erase. */
static void step(uint8_t bank, size_t at, const uint8_t *data, size_t size) {
    bool torn = steps_left && !--steps_left;
    for (size_t i = 0; i < size && !stuck; i++) {
        uint8_t *cell = &flash.cells[bank][at + i], *weak = &flash.weak[bank][at + i];
        uint8_t goal = data ? 0 : 0xff, driven = data ? (uint8_t)~data[i] : 0xff;
        uint8_t changing = driven & ((*cell ^ goal) | *weak);
        uint8_t weakened = torn ? changing & some_bits(tear) : 0;
        uint8_t done = !torn ? changing : tear == SOME ? changing & ~weakened & some_bits(SOME) : 0;
        *cell = (*cell & ~done) | (goal & done);
        *weak = (*weak & ~done) | weakened;
    }
    if (torn) longjmp(power_cut, 1);
}

void board_storage_read(uint8_t *out, uint8_t bank, size_t size) {
    for (size_t i = 0; i < size; i++)
        out[i] = (flash.cells[bank][i] & ~flash.weak[bank][i]) | (weak_reading[bank][i] & flash.weak[bank][i]);
}

bool board_storage_erase(uint8_t bank) {
    size_t size = unit == 1 ? 1 : BANK_SIZE;
    for (size_t at = 0; at < BANK_SIZE; at += size) step(bank, at, NULL, size);
    return true;
}

bool board_storage_program(uint8_t bank, const uint8_t *data, size_t size) {
    for (size_t at = 0; at < size; at += unit) step(bank, at, data + at, unit);
    return true;
}

/* Always the same bytes: the firmware's own state must keep its secrets apart. */
entropy_quality board_entropy(uint8_t out[32]) {
    memset(out, 7, 32);
    return entropy;
}

void board_send(uint8_t byte) {
    if (output_size < sizeof output) output[output_size++] = byte;
}

void board_feed_watchdog(void) {}

static read_protection protection = PROTECTION_OPEN;

read_protection board_protection(void) { return protection; }

bool board_protect(read_protection level) {
    protection = level;
    return true;
}

bool board_detects_brown_out(void) { return true; }

uint32_t board_ram_untouched(void) { return 0; }

static void serve(uint8_t kind, const uint8_t *data, size_t size) {
    static coprocessor chip;
    if (kind == 'P') {
        steps_left = (unsigned)(data[0] | data[1] << 8);
        tear = data[2], unit = data[4], entropy = data[5], stuck = data[6];
        for (size_t i = 0; i < sizeof weak_reading; i++) weak_reading[i % 2][i / 2] = some_bits(data[3]);
        coprocessor_start(&chip);
        powered = true;
    } else if (kind == 'B') {
        output_size = 1;
        if (setjmp(power_cut)) powered = false;
        for (size_t i = 0; powered && i < size; i++) coprocessor_receive(&chip, data[i]);
        output[0] = powered;
    } else if (kind == 'G') {
        memcpy(output, &flash, output_size = sizeof flash);
    } else {
        memcpy(&flash, data, sizeof flash);
    }
}

int main(void) {
    static uint8_t data[65535];
    memset(flash.cells, 0xff, sizeof flash.cells);
    for (uint8_t header[3]; fread(header, 1, 3, stdin) == 3; fflush(stdout)) {
        size_t size = fread(data, 1, (size_t)(header[1] | header[2] << 8), stdin);
        output_size = 0;
        serve(header[0], data, size);
        putchar(output_size & 0xff);
        putchar((int)(output_size >> 8));
        fwrite(output, 1, output_size, stdout);
    }
    return 0;
}
