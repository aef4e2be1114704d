/* One handshake under way, with whoever made one offer.
 *
 *     ground   HEARD --- a fresh hello: we send `first` ---> INITIATED --- `second` ---> KEYED: we confirm
 *     air      HEARD --- `first`: we send `second` ------------------------------------> KEYED
 *
 * Only an offer whose sender has echoed our challenge costs curve work. Keys stay while the ground begins again, since
 * the air may have switched to them already. */
#ifndef LINK_CANDIDATE_H
#define LINK_CANDIDATE_H

#include "hello.h"

typedef struct {
    enum { VACANT, HEARD, INITIATED, KEYED } stage;
    offer offer;
    pass pass;
    bool refused, fresh;
    bool answering; /* what is due answers a message that was no recording */
    bool owes_hello;
    uint8_t tries, failures;
    uint32_t address;
    usec heard_at, due, keyed_at;
    uint8_t message[WRAPPED_SIZE];   /* our first, or our second */
    uint8_t answered[4][CHECK_SIZE]; /* the firsts that have had a second, the newest first */
    secrets secrets;
    peer_clock clock;
} candidate;

bool candidate_is_busy(const mavsec_link *link, const candidate *c);

/* Whether our next message would let the peer switch to new keys. */
bool candidate_commits(const mavsec_link *link, const candidate *c);

void candidate_hear_hello(mavsec_link *link, candidate *c, bool fresh, bool may_proceed);

/* Whether a first or a second belongs to this handshake. */
bool candidate_owns(const mavsec_link *link, const candidate *c, const uint8_t *message);
void candidate_hear_noise(mavsec_link *link, candidate *c, const uint8_t *message);
void candidate_worked(mavsec_link *link, candidate *c, const mavsec_job *job, bool done);

/* Writes its next message, and returns the size: 0 for a hello. Only the ground tries again. */
size_t candidate_speak(uint8_t *out, const mavsec_link *link, candidate *c, usec retry_at);

#endif
