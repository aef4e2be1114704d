/* A unit is what crosses whole or not at all.
 *
 *     unit     flags:6 place:2 | number:8 | [number:24 | epoch:24] | [ack] | body | check
 *     source   place:8 | symbols                  the first symbol's low 10 bits
 *     repair   place:8 | span:8 | symbols         the low 10 bits of the end of what they cover, and half its length
 *     beacon   age:7 phase:1 | sealed items       how far its nonce trails the number, and its keys' phase
 *     empty    any padding
 *     ack      highest:11 flags:5 | [its time:16 | read:16 | rank:10 shard loss:6 | count:8 | which came:8]
 *
 * The long form serves until the peer has answered the epoch, and when it may have missed many units. At a fixed rate a
 * unit is padded, and enciphered under its check, so that all look alike. A beacon then shares it with the body:
 *
 *     body | [beacon] | the beacon's size + 1 | zeros
 */
#ifndef LINK_UNIT_H
#define LINK_UNIT_H

#include "base.h"

#define HIGHEST_MASK 0x7FFu

typedef enum { UNIT_EMPTY, UNIT_SOURCE, UNIT_REPAIR } unit_kind;

typedef struct {
    uint16_t highest; /* low 11 bits */
    uint16_t when;    /* it came, in ACK_TICKs */
    uint16_t read;    /* the stream's bytes; low bits */
    uint16_t rank;    /* low 10 bits */
    uint8_t count;    /* of the units that have come; low bits */
    uint8_t came;     /* a bit for each of the eight before the highest */
    float shard_loss;
    bool sharded; /* that figure is news */
    bool bursty;  /* shards are lost in runs, so whole units would do better */
    bool crowded; /* too many symbols are missing for a repair over all */
    bool spoilt;  /* this epoch cannot be read */
    bool brief;   /* it says only that no unit is missing, and that the stream is read to the end of the highest */
} ack;

typedef struct {
    unit_kind kind;
    bool is_long, has_ack;
    bool yields;  /* its sender leaves the air to the peer: its turn is over or, without turns, it has enough */
    bool elicits; /* it, or its turn, wants an ack */
    uint32_t number, epoch;
    uint16_t place;
    uint8_t span;
    ack ack;
    const uint8_t *body, *beacon;
    size_t size, beacon_size;
} unit;

/* One direction's. */
typedef struct {
    uint8_t check[16], veil[32];
    uint8_t check_size;
    bool veiled;
} unit_key;

void unit_key_derive(unit_key *key, const uint8_t secret[32], bool network, bool fixed_rate);

static inline bool is_empty(const unit *u) { return u->kind == UNIT_EMPTY && !u->beacon_size; }

/* All but the body. */
size_t unit_overhead(const unit *u, const unit_key *key);

/* Returns the size. A veiled unit gets exactly `padded`. */
size_t unit_write(uint8_t out[MAX_UNIT], const unit *u, const unit_key *key, size_t padded);

/* False unless the check holds. A short number is the first from `least` on. The body stays in `bytes`. */
bool unit_read(unit *u, uint8_t *bytes, size_t size, const unit_key *key, uint32_t least);

#endif
