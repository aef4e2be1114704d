/* The serial protocol. A message travels between two SLIP END bytes:
 *
 *     version | code | id, 4 bytes | body | CRC-32 of all that, 4 bytes
 *
 * The code is a command from the host, or REPLY plus a status from the chip. Numbers are little-endian.
 * Every later version keeps this frame, so that a mismatch can be named.
 */
#ifndef PROTOCOL_H
#define PROTOCOL_H

#include "mavsec.h"

#define PROTOCOL_VERSION 1
#define REPLY 0x80
#define HEADER_SIZE 6
#define CHECK_SIZE 4
#define MAX_REQUEST_BODY 512
#define MAX_REPLY_BODY 144

typedef enum {
    COMMAND_INFO = 1,
    COMMAND_REQUEST,
    COMMAND_ACCEPT,
    COMMAND_ERASE,
    COMMAND_INITIATE,
    COMMAND_FINISH,
    COMMAND_RESPOND,
    COMMAND_CALCULATE,
    COMMAND_PROTECT,
} command_code;

typedef enum {
    STATUS_OK,
    STATUS_DAMAGED, /* cut, too long, or with a wrong CRC */
    STATUS_VERSION,
    STATUS_COMMAND,
    STATUS_LENGTH,
    STATUS_ORDER,   /* not in this state */
    STATUS_REFUSED, /* a bad point, certificate, answer or tag */
    STATUS_STORAGE,
    STATUS_ENTROPY,
    STATUS_FORMAT, /* the stored record is from a newer firmware */
} status;

typedef struct {
    uint8_t body[MAX_REPLY_BODY];
    uint8_t size;
} reply;

/* Makes a reply longer, and says where the new part goes. */
static inline uint8_t *reply_extend(reply *out, uint8_t size) {
    out->size += size;
    return out->body + out->size - size;
}

#endif
