#include "frame.h"

#include "board.h"
#include "bytes.h"
#include "crc32.h"

frame_state frame_add(frame *in, uint8_t byte) {
    if (byte == SLIP_END) {
        if (slip_damaged(&in->slip)) return FRAME_DAMAGED;
        if (in->size == 0) return FRAME_PARTIAL;
        bool whole = in->size >= HEADER_SIZE + CHECK_SIZE && crc32(0, in->bytes, in->size) == CRC32_RESIDUE;
        return whole ? FRAME_WHOLE : FRAME_DAMAGED;
    }
    if (!slip_take(&in->slip, &byte)) return FRAME_PARTIAL;
    if (in->size < sizeof in->bytes) {
        in->bytes[in->size++] = byte;
    } else {
        in->slip.spoiled = true;
    }
    return FRAME_PARTIAL;
}

static void send_escaped(const uint8_t *data, size_t size) {
    while (size--) slip_send(board_send, *data++);
}

void frame_send(status result, const uint8_t id[4], const uint8_t *body, size_t size) {
    const uint8_t header[HEADER_SIZE] = {PROTOCOL_VERSION, (uint8_t)(REPLY | result), id[0], id[1], id[2], id[3]};
    uint8_t check[CHECK_SIZE];
    store32(check, crc32(crc32(0, header, sizeof header), body, size));
    board_send(SLIP_END);
    send_escaped(header, sizeof header);
    send_escaped(body, size);
    send_escaped(check, sizeof check);
    board_send(SLIP_END);
}
