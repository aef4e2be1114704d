/* The gateway's firmware on a PC, as an infinitely fast board. It speaks the protocol of rfbench/board/process.py.
 *
 *     host-gateway FLASH CAUSE NOISE CUT
 */
#define _POSIX_C_SOURCE 200809L
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "bytes.h"
#include "gateway.h"

enum { RESTARTS = 20, POWER_CUT = 21, STATION_READS = 1, NOISE_STUCK = 2 };

static struct {
    int64_t until;
    uint32_t budget, flags, sizes[LINES];
} order;

static struct {
    uint64_t instructions, stalls;
    uint32_t baud[LINES], light, overruns, stack, sizes[LINES], unused;
} report;

static struct {
    uint8_t bytes[1 << 20];
    size_t size, at;
} received[LINES], unsent[LINES];

static mavsec_time now;
static uint8_t *flash;
static start_cause cause;
static uint32_t noise;
static long bytes_until_cut;

start_cause hardware_start_cause(void) { return cause; }
mavsec_time hardware_now(void) { return now; }
void hardware_feed_watchdog(void) {}
void hardware_restart(void) { exit(RESTARTS); }
void hardware_open(line which, uint32_t baud) { report.baud[which] = baud; }
void hardware_discard_unsent(line which) { unsent[which].size = 0; }
uint32_t hardware_overruns(void) { return 0; }
void hardware_light(light_kind kind, bool on) { report.light = on, (void)kind; }
void hardware_serial_number(uint8_t out[8]) { memset(out, 0, 8); }
const uint8_t *hardware_flash(uint32_t offset) { return flash + offset; }

static bool drains(line which) { return which == RADIO || order.flags & STATION_READS; }
size_t hardware_unsent(line which) { return drains(which) ? 0 : unsent[which].size; }

size_t hardware_read(uint8_t *out, size_t room, line which) {
    size_t size = received[which].size - received[which].at;
    if (size > room) size = room;
    memcpy(out, received[which].bytes + received[which].at, size);
    received[which].at += size;
    return size;
}

void hardware_write(line which, const uint8_t *bytes, size_t size) {
    if (unsent[which].size + size > sizeof unsent->bytes) abort();
    memcpy(unsent[which].bytes + unsent[which].size, bytes, size);
    unsent[which].size += size;
}

/* The byte at which the power fails is left half done. */
static void store(uint32_t offset, uint8_t value) {
    bool cut = bytes_until_cut && !--bytes_until_cut;
    flash[offset] = cut ? (uint8_t)((flash[offset] & 0x0F) | (value & 0xF0)) : value;
    if (cut) exit(POWER_CUT);
}

void hardware_erase(uint32_t offset) {
    for (uint32_t i = 0; i < FLASH_SECTOR; i++) store(offset + i, 0xFF);
}

void hardware_program(uint32_t offset, const void *bytes, size_t size) {
    for (uint32_t i = 0; i < size; i++) store(offset + i, flash[offset + i] & ((const uint8_t *)bytes)[i]);
}

bool hardware_noise(uint8_t out[NOISE_BLOCK]) {
    for (size_t at = 0; at < NOISE_BLOCK; at += 4) {
        if (!(order.flags & NOISE_STUCK)) noise = noise * 1664525 + 1013904223;
        store32(out + at, noise);
    }
    return true;
}

static bool take_order(void) {
    if (fread(&order, sizeof order, 1, stdin) != 1) return false;
    for (line which = 0; which < LINES; which++) {
        if (order.sizes[which] > sizeof received->bytes) abort();
        received[which].size = fread(received[which].bytes, 1, order.sizes[which], stdin);
        received[which].at = 0;
    }
    return true;
}

static void give_report(void) {
    for (line which = 0; which < LINES; which++) report.sizes[which] = drains(which) ? (uint32_t)unsent[which].size : 0;
    fwrite(&report, sizeof report, 1, stdout);
    for (line which = 0; which < LINES; which++) {
        fwrite(unsent[which].bytes, 1, report.sizes[which], stdout);
        unsent[which].size -= report.sizes[which];
    }
    fflush(stdout);
}

static bool bytes_wait(void) {
    return received[RADIO].at < received[RADIO].size || received[PORT].at < received[PORT].size;
}

int main(int count, char **arguments) {
    static gateway g;
    static uint64_t memory[LINK_MEMORY / 8];
    if (count != 5) return 1;
    flash = mmap(NULL, STORAGE_END, PROT_READ | PROT_WRITE, MAP_SHARED, open(arguments[1], O_RDWR), 0);
    cause = (start_cause)atoi(arguments[2]);
    noise = (uint32_t)atol(arguments[3]);
    bytes_until_cut = atol(arguments[4]);
    if (flash == MAP_FAILED || !take_order()) return 1;
    gateway_start(&g, memory, sizeof memory);
    mavsec_time wake = 0;
    do {
        if (!g.provision) received[RADIO].size = received[PORT].size = 0;
        while (bytes_wait() || wake < order.until) {
            if (!bytes_wait() && wake > now) now = wake;
            wake = gateway_step(&g, true);
        }
        now = order.until;
        give_report();
    } while (take_order());
    return 0;
}
