/* A session's keys, and their renewal.
 *
 * A rekey is a whole new handshake, carried in messages and bound to the one before it. Streams and codecs run on, so
 * no frame is lost. Each record and beacon has a bit for its keys' phase. The ground sends under the new keys as soon
 * as it has them, and the air once something under them has authenticated. An old receiving key goes when the stream
 * has passed it. */
#ifndef LINK_KEYS_H
#define LINK_KEYS_H

#include "base.h"

#define NOISE_SIZE 48u
#define REKEY_SLOT MAVSEC_MAX_CANDIDATES

typedef struct {
    uint8_t send[32], receive[32], transcript[32];
} secrets;

typedef struct {
    secrets now, next;
    uint8_t receiving[2][32]; /* by phase */
    bool receives[2];
    bool phase, confirmed_phase; /* of what we send, and of `now` */
    bool renewing;               /* `next` is set */
    bool asked, initiated;
    usec keyed_at, tried_at;
    uint32_t uses;
} keyring;

/* Nonces: no epoch or unit number recurs in a session, and no two sessions share a key. */
static inline uint64_t record_nonce(uint32_t epoch, uint32_t record) { return (uint64_t)epoch << 32 | record; }
static inline uint64_t beacon_nonce(uint32_t number) { return (uint64_t)1 << 63 | number; }

static inline const uint8_t *keys_sending(const keyring *k) {
    return k->phase == k->confirmed_phase ? k->now.send : k->next.send;
}

void keys_start(keyring *k, const secrets *first, usec now);

/* Something under this phase has authenticated. */
void keys_used(mavsec_link *link, bool phase, bool in_stream);

/* Begins a rekey when one is due, and takes the handshake's steps. */
void keys_poll(mavsec_link *link);
void keys_hear(mavsec_link *link, const uint8_t *message, size_t size);
void keys_worked(mavsec_link *link, const mavsec_job *job);

#endif
