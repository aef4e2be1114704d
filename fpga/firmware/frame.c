#include "frame.h"

#include "board.h"
#include "crc32.h"
#include "slip.h"

#define CRC_START 0xffffffffu

/* A byte comes every 166 cycles, which leaves no time for the CRC bit by bit. */
static uint32_t crc_table[256];

void frame_init(void)
{
    for (unsigned i = 0; i < 256; i++) {
        crc_table[i] = ~crc32(CRC_START, &(uint8_t){(uint8_t)i}, 1);
    }
}

static uint32_t crc_add(uint32_t crc, uint8_t byte)
{
    return crc >> 8 ^ crc_table[(crc ^ byte) & 0xffu];
}

frame_status frame_read(uint8_t *buffer, size_t capacity, size_t *size)
{
    size_t count = 0;
    uint32_t crc = CRC_START;
    slip_reader reader = {0};
    bool overflowed = false;
    for (uint8_t byte; (byte = board_read()) != SLIP_END || count == 0;) {
        if (byte == SLIP_END) {
            reader = (slip_reader){0};
        }
        if (byte == SLIP_END || !slip_take(&reader, &byte)) {
            continue;
        }
        crc = crc_add(crc, byte);
        if (count < capacity) {
            buffer[count++] = byte;
        } else {
            overflowed = true;
        }
    }
    *size = count < FRAME_CRC_BYTES ? 0 : count - FRAME_CRC_BYTES;
    const bool whole = count >= FRAME_CRC_BYTES && !slip_damaged(&reader) && ~crc == CRC32_RESIDUE;
    return !whole ? FRAME_DAMAGED : overflowed ? FRAME_TOO_LONG : FRAME_OK;
}

void frame_write(uint8_t *message, size_t size)
{
    uint32_t crc = CRC_START;
    board_write(SLIP_END);
    for (size_t i = 0; i < size; i++) {
        crc = crc_add(crc, message[i]);
        slip_send(board_write, message[i]);
        message[i] = 0;
    }
    for (unsigned shift = 0; shift < 32; shift += 8) {
        slip_send(board_write, (uint8_t)(~crc >> shift));
    }
    board_write(SLIP_END);
}
