/* The messages that come before a session. A hello has this form in every version, so that any two ends can name a
 * mismatch.
 *
 *     fragment   1111 | index:2 | last index:2 | mark:16 | up to 30 bytes of a message
 *     hello      00 | nonce:24 bytes | XChaCha20-Poly1305( flags | echo:8 | offer )
 *     first      01 | Noise message 1 | check:8            second   02 | Noise message 2 | check:8
 *     confirm    03 | the clock's times | tag:16
 *
 * Fragments add up over repeats: whole, a hello would cross a channel that loses a fifth of its packets once in ten
 * tries. The mark, the low half of the message's CRC-32, only tells messages apart. The check covers both offers, so
 * junk and old messages are refused before any curve work. */
#ifndef LINK_HELLO_H
#define LINK_HELLO_H

#include "clock.h"
#include "framing.h"
#include "keys.h"

enum { HELLO, FIRST, SECOND, CONFIRM };

#define MAX_HANDSHAKE_MESSAGE 120u
#define ECHO_SIZE 8u
#define CHECK_SIZE 8u
#define WRAPPED_SIZE (1 + NOISE_SIZE + CHECK_SIZE)
#define CONFIRM_SIZE (1 + TIMES_SIZE + TAG)
#define CALL_SIZE 3u

enum { ON_NETWORK = 1, ON_STANDBY = 2, ON_SHARED = 4, WIDE_SYMBOLS = 8 };

typedef struct {
    uint8_t lowest, highest; /* wire versions */
    uint8_t certificate[44];
    uint8_t challenge[ECHO_SIZE];
    uint8_t mark[4]; /* during a session, a tag of the challenge, by which the peer tells this end from a twin */
    uint8_t run[4];  /* of the gateway, whose frames' numbers begin anew with it */
    uint8_t curve, cipher, options, fixed_rate[2];
    uint8_t call[CALL_SIZE]; /* on a shared channel, the ground names the vehicle */
    uint8_t size;            /* of what is sent */
} offer;

enum {
    SEEKING = 1,     /* the sender has no session, or one that does not answer */
    TWIN = 2,        /* it has a session with another gateway that holds the receiver's keys */
    PLACE_HELD = 4,  /* it keeps its session with another node */
    UPDATE_ONLY = 8, /* it offers a session for the fleet's update alone */
    CALLED = 16      /* it speaks only when called */
};

typedef struct {
    uint8_t flags, echo[ECHO_SIZE]; /* the receiver's challenge, which shows that this hello is no recording */
    offer offer;
} hello;

/* The fleet's secret under which a handshake runs. A ground that holds the fleet's update hands it to a vehicle that
 * cannot link with it yet, under a key that gives no link. */
typedef struct {
    uint8_t hello_key[32], psk[32];
    bool update_only;
} pass;

typedef struct {
    struct {
        uint8_t bytes[MAX_HANDSHAKE_MESSAGE], sizes[4];
        uint16_t mark;
        uint32_t used;
    } partial[2 * MAVSEC_MAX_CANDIDATES];
    uint32_t uses;
} assembler;

/* HMAC-SHA-256 of a label and some bytes. */
void tag_of(uint8_t out[32], const uint8_t key[32], const uint8_t *label, size_t label_size, const uint8_t *bytes,
            size_t size);

void pass_for_link(pass *p, const uint8_t psk[32]);
void pass_for_update(pass *p, const uint8_t hello_key[32]);

/* The same hello gives the same bytes for as long as `salt` stays, so that its fragments add up. */
size_t hello_seal(uint8_t out[MAX_HANDSHAKE_MESSAGE], const hello *h, const uint8_t key[32], const uint8_t salt[32]);
bool hello_open(hello *h, const uint8_t *message, size_t size, const uint8_t key[32]);

#define MAX_PROLOGUE (43 + 2 * (2 + sizeof(offer)))
size_t write_prologue(uint8_t *out, const uint8_t fleet_key[32], const offer *ground, const offer *air);

/* Of a first or a second. */
void noise_check(uint8_t check[CHECK_SIZE], const uint8_t psk[32], const uint8_t *prologue, size_t size,
                 const uint8_t *message);

/* The key that confirms a session comes from the one that seals in that direction. */
void confirm_key(uint8_t out[32], const uint8_t key[32]);
size_t confirm_write(uint8_t *out, const uint8_t key[32], const peer_clock *c, usec now);
bool confirm_read(peer_clock *c, const uint8_t *message, const uint8_t key[32], usec now);

/* Writes a message for the line, in at most HELLO_LINE_SIZE bytes, and returns their end. */
uint8_t *write_fragments(uint8_t *out, const uint8_t *message, size_t size);

/* Returns the size of the message, once all of it is in. One fragment of a repeat then stands for it. */
size_t assemble(uint8_t message[MAX_HANDSHAKE_MESSAGE], assembler *a, const uint8_t *fragment, size_t size);

#endif
