#include "hello.h"

#include "bytes.h"

#define NONCE_SIZE 24u
#define PART 30u
#define HEAD 3u
#define LEAST_OFFER offsetof(offer, call)

_Static_assert(offsetof(hello, offer) == 1 + ECHO_SIZE && LEAST_OFFER == 67, "a hello is sent as it lies");

void tag_of(uint8_t out[32], const uint8_t key[32], const uint8_t *label, size_t label_size, const uint8_t *bytes,
            size_t size) {
    mavsec_hmac mac;
    mavsec_hmac_init(&mac, key, 32);
    mavsec_hmac_update(&mac, label, label_size);
    mavsec_hmac_update(&mac, bytes, size);
    mavsec_hmac_final(out, &mac);
}

void pass_for_link(pass *p, const uint8_t psk[32]) {
    memcpy(p->psk, psk, 32);
    tag_of(p->hello_key, psk, LABEL("mavsec hello"), NULL, 0);
    p->update_only = false;
}

void pass_for_update(pass *p, const uint8_t hello_key[32]) {
    memcpy(p->hello_key, hello_key, 32);
    tag_of(p->psk, hello_key, LABEL("mavsec delivery"), NULL, 0);
    p->update_only = true;
}

/* XChaCha20's key and nonce. HChaCha20 is a block of ChaCha20 without the last addition. */
static void extend_nonce(uint8_t subkey[32], uint8_t short_nonce[12], const uint8_t key[32], const uint8_t *nonce) {
    uint8_t block[64] = {0};
    mavsec_chacha20(block, key, nonce + 4, load32(nonce), block, sizeof block);
    for (size_t i = 0; i < 16; i += 4) {
        store32(subkey + i, load32(block + i) - load32(&((const uint8_t *)"expand 32-byte k")[i]));
        store32(subkey + 16 + i, load32(block + 48 + i) - load32(nonce + i));
    }
    mavsec_wipe(block, sizeof block);
    put_bytes(put(short_nonce, 0, 4), nonce + 16, 8);
}

size_t hello_seal(uint8_t out[MAX_HANDSHAKE_MESSAGE], const hello *h, const uint8_t key[32], const uint8_t salt[32]) {
    uint8_t subkey[32], nonce[12];
    size_t size = offsetof(hello, offer) + h->offer.size;
    out[0] = HELLO;
    tag_of(out + 1, salt, key, 32, (const uint8_t *)h, size);
    extend_nonce(subkey, nonce, key, out + 1);
    mavsec_aead_seal(out + 1 + NONCE_SIZE, subkey, nonce, out, 1, (const uint8_t *)h, size);
    mavsec_wipe(subkey, sizeof subkey);
    return 1 + NONCE_SIZE + size + TAG;
}

bool hello_open(hello *h, const uint8_t *message, size_t size, const uint8_t key[32]) {
    size_t around = 1 + NONCE_SIZE + offsetof(hello, offer) + TAG;
    if (size < around + LEAST_OFFER) return false;
    uint8_t subkey[32], nonce[12];
    *h = (hello){.offer.size = (uint8_t)(size - around)};
    extend_nonce(subkey, nonce, key, message + 1);
    bool authentic =
        mavsec_aead_open((uint8_t *)h, subkey, nonce, message, 1, message + 1 + NONCE_SIZE, size - 1 - NONCE_SIZE);
    mavsec_wipe(subkey, sizeof subkey);
    return authentic;
}

size_t write_prologue(uint8_t *out, const uint8_t fleet_key[32], const offer *ground, const offer *air) {
    uint8_t *at = put_bytes(put_bytes(out, LABEL("mavsec link")), fleet_key, 32);
    at = put_bytes(put(at, ground->size, 2), (const uint8_t *)ground, ground->size);
    return (size_t)(put_bytes(put(at, air->size, 2), (const uint8_t *)air, air->size) - out);
}

void noise_check(uint8_t check[CHECK_SIZE], const uint8_t psk[32], const uint8_t *prologue, size_t size,
                 const uint8_t *message) {
    uint8_t key[32];
    tag_of(key, psk, LABEL("mavsec check"), NULL, 0);
    tag_of(key, key, prologue, size, message, 1 + NOISE_SIZE);
    memcpy(check, key, CHECK_SIZE);
}

void confirm_key(uint8_t out[32], const uint8_t key[32]) { tag_of(out, key, LABEL("mavsec confirm"), NULL, 0); }

size_t confirm_write(uint8_t *out, const uint8_t key[32], const peer_clock *c, usec now) {
    uint8_t tag[32], *end = clock_put(put(out, CONFIRM, 1), c, now);
    tag_of(tag, key, out, 1 + TIMES_SIZE, NULL, 0);
    memcpy(end, tag, TAG);
    return CONFIRM_SIZE;
}

bool confirm_read(peer_clock *c, const uint8_t *message, const uint8_t key[32], usec now) {
    uint8_t tag[32];
    tag_of(tag, key, message, 1 + TIMES_SIZE, NULL, 0);
    if (!mavsec_equal(tag, message + 1 + TIMES_SIZE, TAG)) return false;
    clock_take(c, &(reader){message + 1, TIMES_SIZE, false}, now);
    return true;
}

/* Fragments */

static uint16_t mark_of(const uint8_t *message, size_t size) {
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < 8 * size; i++) crc = crc >> 1 ^ ((crc ^ bit(message, i)) & 1 ? 0xEDB88320 : 0);
    return (uint16_t)~crc;
}

uint8_t *write_fragments(uint8_t *out, const uint8_t *message, size_t size) {
    uint32_t last = (uint32_t)(size - 1) / PART, mark = mark_of(message, size);
    for (uint32_t index = 0; index <= last; index++) {
        uint8_t fragment[MAX_FRAGMENT], *end = put(put(fragment, 0xF0 | index << 2 | last, 1), mark, 2);
        end = put_bytes(end, message + index * PART, fewer(PART, size - index * PART));
        out = put(frame_piece(put(out, 0, 1), PIECE_FRAGMENT, fragment, (size_t)(end - fragment)), 0, 1);
    }
    return out;
}

size_t assemble(uint8_t message[MAX_HANDSHAKE_MESSAGE], assembler *a, const uint8_t *fragment, size_t size) {
    if (size <= HEAD || fragment[0] < 0xF0) return 0;
    size_t index = fragment[0] >> 2 & 3, last = fragment[0] & 3, place = 0, whole = 0;
    uint16_t mark = (uint16_t)load(fragment + 1, 2);
    for (size_t i = 1; i < COUNT(a->partial) && a->partial[place].mark != mark; i++)
        if (a->partial[i].mark == mark || a->partial[i].used < a->partial[place].used) place = i;
    if (a->partial[place].mark != mark) memset(a->partial[place].sizes, 0, sizeof a->partial[place].sizes);
    a->partial[place].mark = mark;
    a->partial[place].used = ++a->uses;
    a->partial[place].sizes[index] = (uint8_t)(size - HEAD);
    memcpy(a->partial[place].bytes + index * PART, fragment + HEAD, size - HEAD);
    for (size_t i = 0; i <= last; whole += a->partial[place].sizes[i++])
        if (a->partial[place].sizes[i] < (i < last ? PART : 1)) return 0;
    memcpy(message, a->partial[place].bytes, whole);
    return mark_of(message, whole) == mark ? whole : 0;
}
