/* Turn-taking, for radios on which two packets at once destroy each other.
 *
 *     we send a turn ---- that elicits an answer ---> AWAITING --- no answer in time: we may send again
 *                    `--- that does not ------------> YIELDED
 *     bytes arrive ---------------------------------> LISTENING -- silence stands for a lost end of turn
 *     the peer's turn ends -- and elicits an answer > INVITED ---- we send at once
 *                         |-- and does not ---------> OFFERED
 *                         `-- and overlapped ours --> CROSSED
 *
 * From YIELDED, OFFERED and CROSSED the ends have alternate starting slots, far enough apart for one to hear the other.
 * Soon those end, and either may start at any time: an idle link is silent, and answers at once.
 *
 * An end that hears nothing goes on sending, and leaves a gap after each turn. An end that hears the other and is not
 * heard sends only in those gaps, since its packets would still destroy the direction that works. Where vehicles share
 * the channel, each speaks only when the ground has just called it.
 *
 * Delays that the settings cannot know (USB adapters, a busy host, a cipher on a device, a repeater) are learned. */
#ifndef LINK_TURNS_H
#define LINK_TURNS_H

#include "base.h"

/* What follows from a radio's settings, in seconds. */
typedef struct {
    float packet;  /* for one */
    float flush;   /* that a partial packet waits, if it is not padded */
    float trail;   /* from the last byte leaving us to the peer having it */
    float hop;     /* from starting to write to the peer hearing it */
    float soonest; /* what begins to arrive within this time after our turn is no answer to it */
    float hold;    /* that a turn waits for the autopilot's answer */
    float handover, turn;
} timing;

typedef enum {
    TWO_WAY,
    UNHEARD, /* we hear the peer, and it does not answer */
    SILENT
} contact;

/* The shares that are lost, one way. */
typedef struct {
    float packets, units;
} losses;

typedef struct {
    enum { YIELDED, AWAITING, LISTENING, INVITED, OFFERED, CROSSED } state;
    timing time;
    float rate;
    bool leads; /* the air, which has more to send, wins ties */
    bool peer_finished;
    usec heard_at, busy_since, tail_until, sent_until, invited_until;
    usec held_since; /* the channel has not been free for long enough to begin a turn */
    float jitter, pause; /* between the bytes of one piece: the longest lately, and in this one */
    float response, delays[2];
    losses inbound, outbound;
    float dice; /* a throw for each turn */
    uint8_t misses;
} turns;

timing timing_of(const mavsec_settings *settings);
void turns_start(turns *t, const mavsec_settings *settings, bool leads);

/* Bytes have come. `within` says that they go on with a piece. True if we may now start sooner than planned. */
bool turns_heard(turns *t, bool within, usec now);

/* They have completed a unit of the peer's, of which `to_come` packets are still under way. */
void turns_received(turns *t, bool last, bool elicits, size_t to_come, usec now);

/* Or a handshake message for us, the rest of whose fragments may be still to come. */
void turns_addressed(turns *t, usec now);

void turns_sent(turns *t, usec until, bool elicits, float dice);

/* The first time from `wanted` on at which a turn may begin. */
usec turns_next(const turns *t, usec wanted, contact c, bool when_called);
size_t turns_size(const turns *t, contact c);

/* The peer has begun in the middle of our turn, and has the right of way. */
bool turns_interrupted(const turns *t, usec began, usec now);

/* When the peer's answer to our turn is over, if nothing more is heard. */
usec turns_over_at(const turns *t);

/* Turns in a row with no answer, beyond those that the loss explains. */
unsigned turns_failures(const turns *t);

#endif
