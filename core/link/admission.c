#include "bytes.h"
#include "link.h"

#define FOURQ 1

static void mark(uint8_t out[32], const mavsec_link *link, const offer *o) {
    tag_of(out, link->session.first_transcript, LABEL("mavsec challenge"), o->challenge, sizeof o->challenge);
}

void make_offer(offer *o, mavsec_link *link) {
    const mavsec_settings *settings = &link->settings;
    uint8_t tag[32] = {0};
    *o = (offer){MAVSEC_WIRE_VERSION, MAVSEC_WIRE_VERSION, .curve = FOURQ, .cipher = settings->cipher};
    memcpy(o->certificate, link->identity.certificate, sizeof o->certificate);
    draw(o->challenge, link, sizeof o->challenge);
    if (link->up) mark(tag, link, o);
    memcpy(o->mark, tag, sizeof o->mark);
    put(o->run, link->host.bonds->run, sizeof o->run);
    o->options = (uint8_t)(ON_NETWORK * settings->radio.network | ON_STANDBY * settings->standby |
                           ON_SHARED * settings->shared | WIDE_SYMBOLS * (largest_symbol(settings) == WIDE_SYMBOL));
    put(o->fixed_rate, settings->fixed_rate, sizeof o->fixed_rate);
    put(o->call, settings->shared ? settings->vehicle : 0, CALL_SIZE);
    o->size = (uint8_t)(offsetof(offer, call) + (settings->shared ? CALL_SIZE : 0));
}

static bool among(uint32_t node, const uint32_t *nodes, size_t size) {
    while (size && nodes[size - 1] != node) size--;
    return size;
}

bool is_named(const mavsec_link *link, const uint8_t *certificate) {
    return among(node_of(certificate), link->identity.peers, link->identity.peer_count);
}

mavsec_event_kind admit_peer(const mavsec_link *link, const uint8_t *certificate) {
    uint8_t role = role_of(certificate), use = certificate[5];
    if ((role != ROLE_AIR && role != ROLE_GROUND) || !use || use > USES) return MAVSEC_UNKNOWN_CERTIFICATE;
    if (among(node_of(certificate), link->identity.revoked, link->identity.revoked_count)) return MAVSEC_REVOKED_PEER;
    if (role == role_of(link->identity.certificate)) return MAVSEC_SAME_ROLE;
    return use == USE_LINK && is_named(link, certificate) ? ADMITTED : MAVSEC_UNNAMED_PEER;
}

mavsec_event_kind admit(const mavsec_link *link, const offer *theirs, bool update_only) {
    mavsec_event_kind why = admit_peer(link, theirs->certificate);
    bool any_ground = update_only && !link->initiates && theirs->certificate[5] == USE_LINK;
    if (why != ADMITTED && !(any_ground && why == MAVSEC_UNNAMED_PEER)) return why;
    if (theirs->lowest > MAVSEC_WIRE_VERSION || theirs->highest < MAVSEC_WIRE_VERSION || theirs->curve != FOURQ)
        return MAVSEC_OTHER_VERSION;
    if (theirs->cipher != link->settings.cipher) return MAVSEC_OTHER_CIPHER;
    uint32_t ours = link->settings.fixed_rate, theirs_rate = load(theirs->fixed_rate, 2);
    if (!ours != !theirs_rate) return MAVSEC_OTHER_MODE;
    mavsec_rates allowed;
    mavsec_link_check(&allowed, &link->settings);
    return ours && ours + theirs_rate > allowed.total ? MAVSEC_RATES_TOO_HIGH : ADMITTED;
}

/* The running session */

bool is_peer(const mavsec_link *link, const uint8_t *certificate) {
    return node_of(certificate) == node_of(link->session.peer);
}

bool made_by_peer(const mavsec_link *link, const offer *theirs) {
    uint8_t tag[32];
    mark(tag, link, theirs);
    return mavsec_equal(tag, theirs->mark, sizeof theirs->mark);
}

void ping_peer(mavsec_link *link) {
    session *s = &link->session;
    if (s->flight.answered_at >= s->pinged_at) s->pinged_at = s->ping_at = link->now;
}

usec peer_yields_at(const mavsec_link *link, const uint8_t *certificate) {
    const session *s = &link->session;
    if (!is_peer(link, certificate)) return link->guarded ? NEVER : s->arrivals.heard_at + us(HOLD_PEER);
    if (s->flight.answered_at >= s->pinged_at) return NEVER;
    float wait = higher(outlook_of(link).timeout, link->now < s->twin_until ? STALL : FRESH_PATIENCE);
    return earlier(s->pinged_at, s->flight.waiting_since) + us(wait);
}
