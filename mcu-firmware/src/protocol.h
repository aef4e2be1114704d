/* The serial protocol, at 115200 baud, 8N1, without flow control. A message travels between two SLIP END bytes:
 *
 *     version | code | id, 4 bytes | body | zlib's CRC-32 of all that, 4 bytes
 *
 * The code is a command from the host, or REPLY plus a status from the chip. Numbers are little-endian.
 * Every later version keeps this frame, so that a mismatch can be named.
 *
 * The host asks one thing at a time. A reply has the request's id, and a body only with STATUS_OK. The chip ignores
 * replies, so a line that echoes does no harm. A request with the id and CRC of the last whole one gets the last reply
 * again and causes no work, so a host repeats a request unchanged, and picks random ids other than 0.
 *
 *     command    in stage          request, with sizes in bytes         reply
 *     INFO       any                                                    firmware 1, stage 1, entropy 1, BPV picks 1,
 *                                                                       unused RAM 4, fleet key 32, certificate 44,
 *                                                                       the board's name
 *     REQUEST    blank, requested  entropy 32                           [u]G 32
 *     ACCEPT     requested         fleet key 32, certificate 44, r 32
 *     ERASE      any               "erase"
 *     INITIATE   enrolled          terms, prologue                      first message 48
 *     FINISH     after INITIATE    second message 48                    session
 *     RESPOND    enrolled          terms, first message 48, prologue    second message 48, session
 *     CALCULATE  any               operation 1, operands of 32 each     32
 *     PROTECT    any               nothing, or "lock" and protection 1  protection 1, brown-out reset 1
 *
 * Terms are entropy 32, the peer's certificate 44 and the pre-shared key 32. A session is the sending key, the
 * receiving key and the handshake hash, 32 each. Both certificates must have the use "link"; which peers are allowed
 * or revoked is the gateway's business. The chip keeps its newest initiation only, and RESPOND or a refused FINISH
 * leaves it usable. REQUEST gives the same point until ACCEPT or ERASE, and an enrolled chip takes its ACCEPT again.
 *
 * Stage is 0 blank, 1 requested or 2 enrolled. Entropy is 1 for none of its own, 2 for a programmed seed and 3 for a
 * generator. Protection is 0 unknown, 1 open, 2 storage or 3 full; no request lowers it, and PROTECT needs firmware 2.
 *
 * CALCULATE lets a host check the binary that the chip runs, and has no access to the stored key:
 *
 *     0  k           [k]G               4  k, P          their shared secret
 *     1  k, P        [k]P, of order N   5  r, h, x       r - h x mod N
 *     2  k, P        [k]([392]P)        6  R, s, h, Y    R, if the signature's equation holds
 *     3  P, Q        P + Q              7  salt, secret  16 zeros, sealed with the salt as context, under 44 bytes
 *                                                        of HKDF as key and nonce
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
    STATUS_DAMAGED, /* cut, too long, wrongly escaped, or with a wrong CRC; the reply's id is 0 */
    STATUS_VERSION, /* the reply has the chip's own */
    STATUS_COMMAND,
    STATUS_LENGTH,
    STATUS_ORDER,   /* not in this state */
    STATUS_REFUSED, /* a bad point, certificate, answer or tag */
    STATUS_STORAGE, /* a write did not read back, or the supply is too low for one */
    STATUS_ENTROPY,
    STATUS_FORMAT, /* the stored record is from a newer firmware; only ERASE changes it */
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
