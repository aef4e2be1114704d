/* The coprocessor: bytes in, replies out through the board. */
#ifndef COPROCESSOR_H
#define COPROCESSOR_H

#include "board.h"
#include "frame.h"
#include "mavsec_bpv.h"
#include "store.h"

#define FIRMWARE_VERSION 2

/* A board with 32 KB of uncached RAM to spare is built with USE_BPV=1. */
#define BPV_SIZE 256
#define BPV_PICKS 57

typedef struct {
    store store;

    /* randomness.c */
    bool seeded;
    entropy_quality entropy;
    uint8_t pool[32];
#if USE_BPV
    mavsec_bpv_entry table[BPV_SIZE];
    bool table_made;
#endif

    /* enrolment.c: the public key of the stored secret, once it has been asked for */
    bool public_key_known;
    uint8_t public_key[32];

    /* handshake.c */
    struct {
        mavsec_noise initiation;
        uint8_t peer_certificate[44], peer_key[32];
    } handshake;

    /* coprocessor.c: the last reply, for a request that is repeated */
    frame request;
    bool answered;
    uint8_t answered_id[4], answered_check[4];
    status result;
    reply reply;
} coprocessor;

void coprocessor_start(coprocessor *c);
void coprocessor_receive(coprocessor *c, uint8_t byte);

/* A command gets a body of a size that the table in coprocessor.c allows. */
typedef status command(reply *out, coprocessor *c, const uint8_t *body, size_t size);

command command_info, command_request, command_accept, command_erase;
command command_initiate, command_finish, command_respond;

/* randomness.c. Each draw mixes in 32 bytes from the host, and the board's own. */
status randomness_seed(coprocessor *c);
status randomness_draw(uint8_t out[32], coprocessor *c, const uint8_t from_host[32]);
status randomness_ephemeral(mavsec_keypair *key, coprocessor *c, const uint8_t from_host[32]);

/* enrolment.c */
const uint8_t *own_public_key(coprocessor *c);
bool is_link_certificate(const uint8_t certificate[44]);

#endif
