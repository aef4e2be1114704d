/* Gets from hellos to a session.
 *
 *     either   hello       its offer, with a challenge
 *     air      hello       echoes the ground's challenge
 *     ground   first       Noise message 1
 *     air      second      Noise message 2
 *     ground   confirm     under the new keys: the air switches
 *     air      confirm     and then the ground
 *
 * Anyone can replay a hello, so each offer heard is a candidate with a state of its own, and none can end another's
 * handshake. It cannot deadlock: an end without a session never stops calling, and every message has an answer that
 * leads on from whatever state the other end is in. The running session lives until a candidate's confirm comes. */
#ifndef LINK_HANDSHAKE_H
#define LINK_HANDSHAKE_H

#include "allowance.h"
#include "candidate.h"

typedef struct {
    offer offer;
    pass pass;
    uint8_t salt[32];
    assembler assembler;
    candidate candidates[MAVSEC_MAX_CANDIDATES];
    usec call_at, confirm_at; /* of our next hello to nobody in particular, and of the air's next confirm */
    usec spoke_at, quiet_until, spare_at;
    usec unproven_at; /* while one candidate is no recording, the others are seldom answered */
    usec heard_at, stranger_at, counterpart_at, turned_away_at, refused_at;
} handshake;

void handshake_start(mavsec_link *link);

/* After a handshake, a lost session or new keys: nothing recorded so far is of use to anyone. */
void handshake_restart(mavsec_link *link);

void handshake_hear(mavsec_link *link, const uint8_t *fragment, size_t size, uint32_t address);

/* A unit came that is not the peer's. It may have a session with someone else. */
void handshake_stranger(mavsec_link *link);

/* When there is next something to say. */
usec handshake_due(const mavsec_link *link);
bool handshake_is_keying(const mavsec_link *link); /* it is past the hellos with someone */

/* Writes it for the line, and returns the size and where it goes. */
size_t handshake_speak(uint8_t line[HELLO_LINE_SIZE], uint32_t *address, mavsec_link *link);

#endif
