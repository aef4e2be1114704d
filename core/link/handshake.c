#include "link.h"

#define IDLE_PAUSE 0.4f /* between hellos, beyond their own time, when nobody has been heard lately */
#define REFUSED_PAUSE 2.0f

#define EACH_CANDIDATE(c, link)                                                                           \
    for (c = (link)->handshake.candidates; c < (link)->handshake.candidates + MAVSEC_MAX_CANDIDATES; c++) \
        if (c->stage != VACANT)

static bool lately(const mavsec_link *link, usec at) { return link->now < at + us(NEWS); }

void handshake_start(mavsec_link *link) {
    handshake *h = &link->handshake;
    h->call_at = h->spoke_at = h->quiet_until = h->spare_at = h->unproven_at = h->counterpart_at = LONG_AGO;
    handshake_restart(link);
}

void handshake_restart(mavsec_link *link) {
    handshake *h = &link->handshake;
    if (link->noise.job.slot != REKEY_SLOT || !link->up) abandon(&link->noise.job);
    mavsec_wipe(h->candidates, sizeof h->candidates);
    make_offer(&h->offer, link);
    draw(h->salt, link, sizeof h->salt);
    pass_for_link(&h->pass, link->identity.psk);
    h->heard_at = h->confirm_at = NEVER;
    h->stranger_at = h->turned_away_at = h->refused_at = LONG_AGO;
}

static void refuse(mavsec_link *link, mavsec_event_kind why, const offer *theirs) {
    link->handshake.refused_at = link->now;
    unsigned value = !theirs ? 0 : why == MAVSEC_OTHER_CIPHER ? theirs->cipher : theirs->highest;
    tell(link, why, theirs ? theirs->certificate : NULL, value);
}

/* The running session */

static float interval(const mavsec_link *link) {
    const mavsec_radio *radio = &link->settings.radio;
    float hops = radio->duplex ? 2 * radio->latency + ACK_DELAY : 4 * link->medium.turns.time.hop;
    return higher(2 * HELLO_LINE_SIZE / medium_rate(&link->medium, radio->most_rate) + hops + 2 * FIRST_JITTER,
                  RETRY_GAP + 2 * FIRST_JITTER);
}

static bool is_seeking(const mavsec_link *link) {
    const session *s = &link->session;
    const mavsec_radio *radio = &link->settings.radio;
    if (!link->up) return true;
    /* A peer that has restarted may be waiting for a hello: to be called, or to learn our address. */
    bool calls =
        is_seated(&link->medium) || (radio->duplex && (!radio->reads_mavlink || is_shared(&link->medium, link->now)));
    if (calls && later(s->arrivals.heard_at, s->flight.waiting_since) < link->now - us(STALL / 2)) return true;
    return s->arrivals.heard_at < link->now - us(STALL) && lately(link, link->handshake.stranger_at);
}

static bool is_unanswered(const mavsec_link *link) { return !link->up || outlook_of(link).overdue; }

/* No link is in use. */
static bool is_idle(const mavsec_link *link) {
    return !link->up || link->session.update_only ||
           (is_unanswered(link) && link->session.arrivals.heard_at < link->now - us(STALL));
}

/* When the running session lets this candidate take over. */
static usec free_at(const mavsec_link *link, const candidate *c) {
    if (!link->up || (link->session.update_only && !c->pass.update_only && !c->refused)) return LONG_AGO;
    return c->refused ? NEVER : peer_yields_at(link, c->offer.certificate);
}

/* The peer's restart is taken as far as keys at once, which also proves a twin. */
static bool may_proceed(const mavsec_link *link, const candidate *c) {
    return free_at(link, c) <= link->now || (is_peer(link, c->offer.certificate) && !made_by_peer(link, &c->offer));
}

static bool is_twin(const mavsec_link *link, const candidate *c) {
    const flight *f = &link->session.flight;
    /* One that was heard only before the first ack is the peer itself, which began again. */
    return link->up && c->stage == KEYED && is_peer(link, c->offer.certificate) && c->heard_at > f->first_acked_at &&
           f->answered_at >= c->keyed_at && free_at(link, c) > link->now && !made_by_peer(link, &c->offer);
}

/* Hearing */

void handshake_stranger(mavsec_link *link) {
    handshake *h = &link->handshake;
    h->stranger_at = link->now;
    if (!link->up && !lately(link, h->refused_at)) h->call_at = earlier(h->call_at, h->spoke_at + us(interval(link)));
}

static void addressed(mavsec_link *link) {
    link->medium.answered_at = link->now;
    turns_addressed(&link->medium.turns, link->now);
}

static void heard(mavsec_link *link, candidate *c, uint32_t address) {
    c->address = address;
    addressed(link);
    if (c->refused) return;
    link->handshake.quiet_until = earlier(link->handshake.quiet_until, link->now);
    if (link->up && is_peer(link, c->offer.certificate))
        ping_peer(link);
    else if (free_at(link, c) > link->now)
        tell(link, MAVSEC_PLACE_HELD, c->offer.certificate, link->guarded);
}

static unsigned worth(const candidate *c) {
    return c->stage == VACANT ? 0 : 1 + 4u * (c->fresh && !c->pass.update_only) + 2u * (c->stage == KEYED) + c->fresh;
}

static void consider(mavsec_link *link, const hello *h, const pass *under, bool refused, uint32_t address) {
    candidate *c = link->handshake.candidates, *least = c;
    for (; c < link->handshake.candidates + MAVSEC_MAX_CANDIDATES; c++) {
        if (c->stage != VACANT && !memcmp(&c->offer, &h->offer, sizeof c->offer) &&
            mavsec_equal(c->pass.psk, under->psk, 32))
            break;
        if (worth(c) < worth(least) || (worth(c) == worth(least) && c->heard_at < least->heard_at)) least = c;
    }
    if (c == link->handshake.candidates + MAVSEC_MAX_CANDIDATES) {
        if (candidate_is_busy(link, c = least)) abandon(&link->noise.job);
        *c = (candidate){HEARD, h->offer, *under, refused, .owes_hello = true, .due = link->now, .keyed_at = NEVER};
    }
    bool fresh = !memcmp(h->echo, link->handshake.offer.challenge, ECHO_SIZE);
    candidate_hear_hello(link, c, fresh, !refused && may_proceed(link, c));
    heard(link, c, address);
}

/* Whether an authentic hello is meant for this link. A vehicle learns from it that the channel is shared. */
static bool concerns(mavsec_link *link, const offer *theirs) {
    medium *m = &link->medium;
    if (link->settings.shared) return node_of(theirs->certificate) == link->settings.vehicle;
    if (role_of(theirs->certificate) != ROLE_GROUND || link->initiates) return !is_shared(m, link->now);
    if (theirs->size == offsetof(offer, call)) return true;
    /* A call does not silence a session that is not shared, since it may be a recording. */
    if (is_named(link, theirs->certificate) && !link->up) m->hushed_until = link->now + SHARED_MEMORY;
    return !memcmp(theirs->call, link->identity.certificate, CALL_SIZE);
}

/* A revoked node can make such a hello, so it gets no air time and no curve work that a link could use. */
static void hear_of_update(mavsec_link *link, const hello *h, const uint8_t hello_key[32], uint32_t address) {
    const candidate *c;
    EACH_CANDIDATE (c, link)
        if (c->fresh && !c->pass.update_only && lately(link, c->heard_at)) return;
    if (!is_idle(link)) return;
    link->greeted_at = link->now;
    mavsec_event_kind why = admit(link, &h->offer, true);
    refuse(link, why == ADMITTED ? MAVSEC_OLD_EPOCH : why, &h->offer);
    const uint8_t *peer = h->offer.certificate;
    if (why != ADMITTED || !link->updates ||
        (link->up && !is_peer(link, peer) && peer_yields_at(link, peer) > link->now))
        return;
    pass under;
    pass_for_update(&under, hello_key);
    consider(link, h, &under, false, address);
}

/* Any node of the fleet can forge these, so they are reported, and stop nothing. */
static void note_claims(mavsec_link *link, const hello *h, bool fresh) {
    const candidate *c;
    EACH_CANDIDATE (c, link)
        if (!memcmp(c->offer.challenge, h->offer.challenge, ECHO_SIZE) &&
            memcmp(c->offer.certificate, h->offer.certificate, 44))
            tell(link, MAVSEC_COPIED_CHALLENGE, h->offer.certificate, 0);
    if (!fresh || !(h->flags & (TWIN | PLACE_HELD))) return;
    refuse(link, h->flags & TWIN ? MAVSEC_TWIN_OF_OURS : MAVSEC_PLACE_TAKEN, NULL);
    link->handshake.turned_away_at = link->now;
}

static bool hear_foreign_hello(mavsec_link *link, const uint8_t *message, size_t size, uint32_t address) {
    handshake_stranger(link);
    for (size_t i = 0; i < link->identity.earlier_count && is_idle(link); i++) {
        hello h;
        if (!hello_open(&h, message, size, link->identity.earlier + 32 * i)) continue;
        if (concerns(link, &h.offer)) hear_of_update(link, &h, link->identity.earlier + 32 * i, address);
        return true;
    }
    if (is_seeking(link)) refuse(link, MAVSEC_FOREIGN_FLEET, NULL);
    return false;
}

static bool hear_hello(mavsec_link *link, const uint8_t *message, size_t size, uint32_t address) {
    handshake *ours = &link->handshake;
    hello h;
    if (!hello_open(&h, message, size, ours->pass.hello_key)) return hear_foreign_hello(link, message, size, address);
    bool reflected =
        !memcmp(h.offer.certificate, ours->offer.certificate, 44) && !memcmp(h.offer.run, ours->offer.run, 4);
    if (reflected || !concerns(link, &h.offer)) return true;
    if (h.flags & UPDATE_ONLY) {
        hear_of_update(link, &h, ours->pass.hello_key, address);
        return true;
    }
    link->greeted_at = link->now;
    bool fresh = !memcmp(h.echo, ours->offer.challenge, ECHO_SIZE);
    note_claims(link, &h, fresh);
    if (link->up && !(h.flags & SEEKING) && !(fresh && is_seeking(link))) return true;
    mavsec_event_kind why = admit(link, &h.offer, false);
    if (why != MAVSEC_SAME_ROLE)
        ours->counterpart_at = link->now;
    else if (link->up || lately(link, ours->counterpart_at))
        return true; /* a neighbour, which calls the same end as we do */
    if (why == MAVSEC_UNNAMED_PEER && link->updates && !link->initiates)
        hear_of_update(link, &h, ours->pass.hello_key, address);
    if (why != ADMITTED && is_unanswered(link)) {
        refuse(link, why, &h.offer);
        handshake_stranger(link);
    }
    if (why == ADMITTED || is_mismatch(why)) consider(link, &h, &ours->pass, why != ADMITTED, address);
    return true;
}

static bool hear_noise(mavsec_link *link, const uint8_t *message, uint32_t address) {
    candidate *c;
    EACH_CANDIDATE (c, link) {
        if (!candidate_owns(link, c, message)) continue;
        if (!may_proceed(link, c)) return true;
        candidate_hear_noise(link, c, message);
        heard(link, c, address);
        return true;
    }
    return false;
}

static bool hear_confirm(mavsec_link *link, const uint8_t *message, uint32_t address) {
    session *s = &link->session;
    bool ours = link->up && !s->arrivals.highest && confirm_read(&s->clock, message, s->confirm_keys[1], link->now);
    candidate *c;
    EACH_CANDIDATE (c, link) {
        uint8_t key[32];
        if (ours || c->keyed_at == NEVER || free_at(link, c) > link->now) continue;
        confirm_key(key, c->secrets.receive);
        ours = confirm_read(&c->clock, message, key, link->now) && begin_session(link, c, address);
    }
    if (!ours) return false;
    addressed(link);
    link->handshake.confirm_at = link->initiates ? NEVER : link->now;
    return true;
}

void handshake_hear(mavsec_link *link, const uint8_t *fragment, size_t size, uint32_t address) {
    uint8_t message[MAX_HANDSHAKE_MESSAGE];
    if (!lately(link, link->handshake.refused_at)) link->handshake.heard_at = link->now;
    if (!(size = assemble(message, &link->handshake.assembler, fragment, size))) return;
    bool authentic = message[0] == HELLO ? hear_hello(link, message, size, address)
                     : message[0] == CONFIRM
                         ? size == CONFIRM_SIZE && hear_confirm(link, message, address)
                         : size == WRAPPED_SIZE && message[0] == (link->initiates ? SECOND : FIRST) &&
                               hear_noise(link, message, address);
    if (!authentic && !is_shared(&link->medium, link->now)) count(&link->meter, MAVSEC_REFUSED_UNAUTHENTIC, 1);
}

/* Speaking */

static usec due_at(const mavsec_link *link, const candidate *c) {
    if (candidate_is_busy(link, c) || !lately(link, c->heard_at + us(4 * interval(link)))) return NEVER;
    usec free = free_at(link, c);
    bool commits = candidate_commits(link, c);
    if (free <= link->now || (c->answering && !commits))
        return c->fresh ? c->due : later(c->due, link->handshake.unproven_at);
    return later(c->due, commits && !is_twin(link, c) ? free : earlier(free, link->handshake.spare_at));
}

/* The air says it until the ground's units show that it has switched. */
static usec confirm_due(const mavsec_link *link) {
    const arrivals *a = &link->session.arrivals;
    return link->up && !a->highest && lately(link, a->heard_at) ? link->handshake.confirm_at : NEVER;
}

bool handshake_is_keying(const mavsec_link *link) {
    const candidate *c;
    EACH_CANDIDATE (c, link)
        if (c->stage != HEARD) return true;
    return false;
}

usec handshake_due(const mavsec_link *link) {
    bool waits_for_calls = link->settings.shared && link->settings.radio.duplex;
    usec due = !waits_for_calls && is_seeking(link) ? link->handshake.call_at : NEVER;
    const candidate *c;
    EACH_CANDIDATE (c, link) due = earlier(due, due_at(link, c));
    return earlier(confirm_due(link), due < NEVER ? later(due, link->handshake.quiet_until) : NEVER);
}

static usec pause_until(mavsec_link *link, bool slow) {
    const handshake *h = &link->handshake;
    float extra = slow || lately(link, h->turned_away_at) ? REFUSED_PAUSE : lately(link, h->heard_at) ? 0 : IDLE_PAUSE;
    return link->now + us((interval(link) + extra) * (1 + chance(link) / 2));
}

static size_t say_hello(uint8_t *message, const mavsec_link *link, const candidate *to, unsigned flags) {
    const pass *under = to ? &to->pass : &link->handshake.pass;
    bool called = !link->initiates && (is_shared(&link->medium, link->now) || (to && to->offer.options & ON_SHARED));
    hello h = {(uint8_t)(flags | SEEKING * is_seeking(link) | UPDATE_ONLY * under->update_only | CALLED * called),
               .offer = link->handshake.offer};
    if (to) memcpy(h.echo, to->offer.challenge, ECHO_SIZE);
    return hello_seal(message, &h, under->hello_key, link->handshake.salt);
}

/* To one that cannot have the link for now, and gets little air time. */
static unsigned refusal(mavsec_link *link, const candidate *c) {
    session *s = &link->session;
    link->handshake.spare_at = link->now + us(higher(STALL, HELLO_LINE_SIZE / (MISS * link->settings.radio.most_rate)));
    if (!is_twin(link, c)) return c->refused || is_peer(link, c->offer.certificate) ? 0 : PLACE_HELD;
    s->twin_until = link->now + us(NEWS);
    s->writer.must_report = true;
    tell(link, MAVSEC_TWIN_OF_PEER, NULL, 0);
    return TWIN;
}

static size_t say_to(uint8_t *message, mavsec_link *link, candidate *c) {
    usec retry_at = pause_until(link, c->refused), free = free_at(link, c);
    link->handshake.call_at = retry_at + us(interval(link) / 2);
    unsigned flags = free > link->now ? refusal(link, c) : 0;
    if (flags) {
        c->due = NEVER;
        c->answering = false;
        return say_hello(message, link, c, flags);
    }
    size_t size = candidate_speak(message, link, c, c->fresh || free < NEVER ? retry_at : NEVER);
    return size ? size : say_hello(message, link, c, 0);
}

size_t handshake_speak(uint8_t line[HELLO_LINE_SIZE], uint32_t *address, mavsec_link *link) {
    handshake *h = &link->handshake;
    uint8_t message[MAX_HANDSHAKE_MESSAGE];
    candidate *c, *best = NULL;
    bool proven = false;
    EACH_CANDIDATE (c, link) {
        bool sooner = !best || c->answering > best->answering ||
                      (c->answering == best->answering && c->heard_at > best->heard_at);
        if (sooner && due_at(link, c) <= link->now) best = c;
        proven |= c->fresh && link->now < c->heard_at + us(STALL);
    }
    h->heard_at = earlier(h->heard_at, link->now); /* an end that has just started is eager too */
    *address = link->up ? link->session.address : 0;
    size_t size;
    bool restarted = best && load(best->offer.run, sizeof best->offer.run) != link->session.run;
    if (confirm_due(link) <= link->now && !restarted) {
        h->confirm_at = link->now + us(interval(link) * (1 + chance(link)));
        size = confirm_write(message, link->session.confirm_keys[0], &link->session.clock, link->now);
        return (size_t)(write_fragments(line, message, size) - line);
    }
    h->spoke_at = link->now;
    h->quiet_until = link->now + us(interval(link) / 2);
    if (best) {
        if (proven && !best->fresh) h->unproven_at = link->now + us(4 * interval(link));
        *address = best->address;
        size = say_to(message, link, best);
    } else {
        h->call_at = pause_until(link, link->up && !is_seated(&link->medium)); /* whose floor rations its calls */
        size = say_hello(message, link, NULL, 0);
    }
    return (size_t)(write_fragments(line, message, size) - line);
}
