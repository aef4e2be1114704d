/* Finds MAVLink frames among bytes that may also hold noise and cut frames, and checks them.
 *
 * Definitions are the caller's: an array in order of id, with its count. */
#ifndef MAVSEC_MAVLINK_H
#define MAVSEC_MAVLINK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAVLINK_NO_TARGET 255
#define MAVLINK_MAX_LEARNED 256 /* unknown messages that a parser remembers */
#define MAVLINK_MAX_KEPT 573    /* bytes between scans: a signature and two frames */
#define MAVLINK_MIN_FRAME 8

typedef struct {
    uint32_t id;
    uint8_t extra;                           /* the byte that the checksum adds for this message */
    uint8_t shortest, longest;               /* payload, without and with its extensions */
    uint8_t target_system, target_component; /* offsets in the payload, or MAVLINK_NO_TARGET */
} mavlink_definition;

/* The common dialect and the other public ones, for a caller with no definitions of its own. */
const mavlink_definition *mavlink_built_in(size_t *count);

/* NULL if the message is unknown. */
const mavlink_definition *mavlink_find(uint32_t id, const mavlink_definition *definitions, size_t count);

/* The checksum of a frame's bytes from after its first to the end of its payload. */
uint16_t mavlink_checksum(const uint8_t *covered, size_t size, uint8_t extra);

/* The one extra byte that makes such bytes and the checksum after them agree, or -1. */
int mavlink_find_extra(const uint8_t *checked, size_t size);

/* Whether these bytes are exactly one frame, whose checksum is not known to be wrong. */
bool mavlink_whole(const uint8_t *bytes, size_t size, const mavlink_definition *definitions, size_t count);

/* What the parser knows of one sender. All zeros is a fresh one. */
typedef struct {
    size_t kept;    /* how many of the last scan's last bytes must come again, at the start of the next */
    size_t held;    /* how many of those wait for more input; the rest are the end of the last frame */
    size_t skipped; /* the bytes that the last scan found to belong to no frame */
    size_t learned_count;
    uint32_t learned[MAVLINK_MAX_LEARNED]; /* unknown messages, the newest last: the id, then the extra byte */
} mavlink_parser;

typedef enum {
    MAVLINK_STREAM,   /* the new bytes continue a stream */
    MAVLINK_DATAGRAM, /* they are a datagram, which usually holds whole frames; but serial bridges cut anywhere */
    MAVLINK_SILENCE,  /* there are none, for as long as a frame takes: give up a header that hides other frames */
} mavlink_input;

/* Scans the parser's kept bytes followed by new ones. Returns the number of frames, and writes to `edges` where each
 * starts and ends. That needs room for two numbers for each MAVLINK_MIN_FRAME bytes. */
size_t mavlink_scan(uint32_t *edges, mavlink_parser *parser, mavlink_input input, const uint8_t *bytes, size_t size,
                    const mavlink_definition *definitions, size_t count);

#endif
