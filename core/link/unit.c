#include "unit.h"

#include "bytes.h"
#include "siphash.h"

enum { LONG = 0x80, HAS_ACK = 0x40, YIELDS = 0x20, ELICITS = 0x10, KIND_SHIFT = 2, PLACE = 3 };
enum { BRIEF = 0x800, SHARDED = 0x1000, CROWDED = 0x2000, SPOILT = 0x4000, BURSTY = 0x8000 };

#define ACK_SIZE 10u
#define BRIEF_ACK_SIZE 2u
#define VEILED_CHECK 6u /* it is the veil's nonce too */
#define ONLY_BEACON 3u  /* as a kind */

void unit_key_derive(unit_key *key, const uint8_t secret[32], bool network, bool fixed_rate) {
    uint8_t both[48];
    mavsec_hkdf(both, sizeof both, NULL, 0, secret, 32, LABEL("mavsec unit"));
    memcpy(key->check, both, 16);
    memcpy(key->veil, both + 16, 32);
    mavsec_wipe(both, sizeof both);
    key->check_size = network ? FULL_CHECK : fixed_rate ? VEILED_CHECK : SHORT_CHECK;
    key->veiled = fixed_rate;
}

size_t unit_overhead(const unit *u, const unit_key *key) {
    static const uint8_t HEADS[] = {[UNIT_EMPTY] = 2, [UNIT_SOURCE] = 3, [UNIT_REPAIR] = 4};
    size_t acks = !u->has_ack ? 0 : u->ack.brief ? BRIEF_ACK_SIZE : ACK_SIZE;
    return HEADS[u->kind] + 6u * u->is_long + acks + u->beacon_size + key->veiled + key->check_size;
}

static void veil(uint8_t *bytes, size_t size, const unit_key *key) {
    uint8_t nonce[12] = {0};
    memcpy(nonce, bytes + size, VEILED_CHECK);
    mavsec_chacha20(bytes, key->veil, nonce, 0, bytes, size);
}

static uint8_t *put_ack(uint8_t *out, const ack *a) {
    uint32_t flags = SHARDED * a->sharded | CROWDED * a->crowded | SPOILT * a->spoilt | BURSTY * a->bursty;
    out = put(out, (a->highest & HIGHEST_MASK) | (a->brief ? BRIEF : flags), 2);
    if (a->brief) return out;
    out = put(put(out, a->when, 2), a->read, 2);
    out = put(out, (a->rank & 0x3FFu) | (uint32_t)(a->shard_loss * 63 + 0.5f) << 10, 2);
    return put(put(out, a->count, 1), a->came, 1);
}

static void take_ack(ack *a, reader *in) {
    uint32_t first = take(in, 2);
    *a = (ack){.highest = first & HIGHEST_MASK, .brief = first & BRIEF};
    if (a->brief) return;
    a->sharded = first & SHARDED;
    a->crowded = first & CROWDED;
    a->spoilt = first & SPOILT;
    a->bursty = first & BURSTY;
    a->when = (uint16_t)take(in, 2);
    a->read = (uint16_t)take(in, 2);
    uint32_t both = take(in, 2);
    a->rank = both & 0x3FF;
    a->shard_loss = (float)(both >> 10) / 64;
    a->count = (uint8_t)take(in, 1);
    a->came = (uint8_t)take(in, 1);
}

size_t unit_write(uint8_t out[MAX_UNIT], const unit *u, const unit_key *key, size_t padded) {
    uint32_t flags = LONG * u->is_long | HAS_ACK * u->has_ack | YIELDS * u->yields | ELICITS * u->elicits;
    uint32_t kind = u->beacon_size && !key->veiled ? ONLY_BEACON : u->kind;
    uint8_t check[16], *at = put(out, flags | kind << KIND_SHIFT | (u->place >> 8 & PLACE), 1);
    at = u->is_long ? put(put(at, u->number, 4), u->epoch, 3) : put(at, u->number, 1);
    if (u->has_ack) at = put_ack(at, &u->ack);
    if (u->kind != UNIT_EMPTY) at = put(at, u->place, 1);
    if (u->kind == UNIT_REPAIR) at = put(at, u->span, 1);
    if (u->size) at = put_bytes(at, u->body, u->size);
    if (u->beacon_size) at = put_bytes(at, u->beacon, u->beacon_size);
    if (key->veiled) *at++ = (uint8_t)(u->beacon_size + 1);
    while (key->veiled && at + key->check_size < out + padded) *at++ = 0;
    size_t size = (size_t)(at - out);
    siphash(check, key->check, u->number, out, size);
    memcpy(at, check, key->check_size);
    if (key->veiled) veil(out, size, key);
    return size + key->check_size;
}

bool unit_read(unit *u, uint8_t *bytes, size_t size, const unit_key *key, uint32_t least) {
    if (size <= key->check_size) return false;
    size -= key->check_size;
    if (key->veiled) veil(bytes, size, key);
    reader in = {bytes, size, false};
    uint32_t flags = take(&in, 1), kind = flags >> KIND_SHIFT & 3;
    *u = (unit){.kind = (unit_kind)(kind % ONLY_BEACON), .is_long = flags & LONG, .has_ack = flags & HAS_ACK};
    u->number = u->is_long ? take(&in, 4) : expanded(take(&in, 1), 8, least);
    uint8_t check[16];
    siphash(check, key->check, u->number, bytes, size);
    if (!mavsec_equal(check, bytes + size, key->check_size)) return false;

    u->yields = flags & YIELDS;
    u->elicits = flags & ELICITS;
    u->epoch = u->is_long ? take(&in, 3) : 0;
    if (u->has_ack) take_ack(&u->ack, &in);
    u->place = (uint16_t)((flags & PLACE) << 8 | (u->kind != UNIT_EMPTY ? take(&in, 1) : 0));
    u->span = u->kind == UNIT_REPAIR ? (uint8_t)take(&in, 1) : 0;
    size_t left = in.left, marker = 0;
    while (key->veiled && left && !(marker = in.at[--left])) continue;
    u->beacon_size = key->veiled ? marker - 1 : kind == ONLY_BEACON ? left : 0;
    if (u->beacon_size > left) return false;
    u->body = in.at;
    u->size = left - u->beacon_size;
    u->beacon = u->body + u->size;
    return !in.failed;
}
