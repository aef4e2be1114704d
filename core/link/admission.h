/* What this end offers, whom it may link with, and when a running session gives way.
 *
 * A hello under the peer's own certificate comes from the peer after a restart, from a twin, or from a recording. So
 * the peer is pinged, and gives way only if it does not answer. Another node must wait for a long silence, and never
 * takes a guarded place. A session that is only for an update gives way to a link at once. */
#ifndef LINK_ADMISSION_H
#define LINK_ADMISSION_H

#include "hello.h"

#define ADMITTED MAVSEC_UP

enum { ROLE_AIR = 1, ROLE_GROUND = 2, USE_LINK = 1, USES = 4 };

static inline uint32_t node_of(const uint8_t *certificate) { return load(certificate, 4); }
static inline uint8_t role_of(const uint8_t *certificate) { return certificate[4]; }

void make_offer(offer *o, mavsec_link *link);
bool is_named(const mavsec_link *link, const uint8_t *certificate);

/* ADMITTED, or the reason why not. An update is signed by the fleet, so a vehicle takes it from any ground that is not
 * revoked. */
mavsec_event_kind admit_peer(const mavsec_link *link, const uint8_t *certificate);
mavsec_event_kind admit(const mavsec_link *link, const offer *theirs, bool update_only);

/* A peer that is refused for such a reason is told our offer, so that both ends can name it. */
static inline bool is_mismatch(mavsec_event_kind why) { return why >= MAVSEC_OTHER_VERSION; }

/* These need a session. */
bool is_peer(const mavsec_link *link, const uint8_t *certificate);
bool made_by_peer(const mavsec_link *link, const offer *theirs);
void ping_peer(mavsec_link *link);
usec peer_yields_at(const mavsec_link *link, const uint8_t *certificate);

#endif
