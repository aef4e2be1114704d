#include "link.h"

#define MEMORY 0.97f /* of the loss, from one unit to the next */

void receiver_opened(mavsec_link *link) {
    mavsec_job *job = &link->peer_beacon.job;
    mavsec_job_state state = collect(job);
    if (state == MAVSEC_JOB_FAILED) count(&link->meter, MAVSEC_REFUSED_UNAUTHENTIC, 1);
    if (state != MAVSEC_JOB_DONE) return;
    keys_used(link, link->session.beacon_phase, false);
    read_items(link, job->data, job->size, false);
}

static void open_beacon(mavsec_link *link, const unit *u) {
    session *s = &link->session;
    size_t size = u->beacon_size - 1;
    s->beacon_phase = *u->beacon & 1;
    memcpy(link->peer_beacon.data, u->beacon + 1, size);
    start_cipher(link, &link->peer_beacon.job, MAVSEC_OPEN, s->keys.receiving[s->beacon_phase],
                 beacon_nonce(u->number - *u->beacon / 2u), link->peer_beacon.data, size);
    receiver_opened(link);
}

static void take_symbols(mavsec_link *link, const unit *u) {
    stream_in *in = &link->session.reader;
    if (in->spoilt || (u->is_long ? u->epoch != in->epoch : u->number < in->first_unit)) return;
    uint32_t base = in->window.read / in->window.symbol,
             place = expanded(u->place, 10, base - (uint32_t)fewer(base, RING - 1));
    if (u->kind == UNIT_SOURCE && u->number == link->session.arrivals.highest)
        link->session.arrivals.end = place + (uint32_t)rounded_up(u->size, in->window.symbol);
    if (u->kind == UNIT_SOURCE)
        window_add_source(&in->window, place, u->body, u->size);
    else
        window_add_repair(&in->window, ((place + 1) / 2 - u->span) * 2, place, u->number, u->body, u->size);
    stream_read(link);
}

static void note_arrival(mavsec_link *link, const unit *u, size_t size, bool sharded, usec at) {
    arrivals *a = &link->session.arrivals;
    if (u->number > a->highest) {
        uint32_t step = u->number - a->highest;
        if (link->now - a->heard_at < us(SILENCE)) {
            a->tally = (tally){a->tally.came * MEMORY + 1, a->tally.sent * MEMORY + (float)step};
            count(&link->meter, MAVSEC_MISSED_UNITS, step - 1);
        }
        a->came = step < REORDERING ? a->came << step : 0;
        a->highest = u->number;
        a->end = 0;
        a->highest_at = at;
        a->sharded = sharded;
    }
    a->came |= 1u << (a->highest - u->number);
    a->count++;
    a->usual_size += ((float)size - a->usual_size) / 16;
    a->heard_at = link->greeted_at = link->medium.answered_at = link->now;
    a->unasked |= !is_empty(u) && !u->elicits;
    if (u->elicits) a->elicited_at = link->now;
    if (u->elicits && a->ack_due == NEVER) a->ack_due = link->now;
    count(&link->meter, MAVSEC_RECEIVED_UNITS, 1);
    link->medium.turns.inbound = inbound_losses(link);
}

static void take_unit(mavsec_link *link, uint8_t *bytes, size_t size, bool sharded, uint32_t address, usec at) {
    session *s = &link->session;
    medium *m = &link->medium;
    const arrivals *a = &s->arrivals;
    unit u;
    if (!link->up ||
        !unit_read(&u, bytes, size, &s->receiving, a->highest + 1 - (uint32_t)fewer(a->highest, REORDERING))) {
        if (is_shared(m, link->now)) return; /* another vehicle's */
        count(&link->meter, MAVSEC_REFUSED_UNAUTHENTIC, 1);
        handshake_stranger(link);
        return;
    }
    if (u.number <= a->highest && (a->highest - u.number >= REORDERING || a->came >> (a->highest - u.number) & 1)) {
        count(&link->meter, MAVSEC_REFUSED_REPLAYED, 1);
        handshake_stranger(link); /* if nothing else comes, a guessed check has moved the highest number */
        return;
    }
    /* What cannot be taken counts as lost, so that it comes again. */
    if (u.beacon_size && (is_busy(&link->peer_beacon.job) || !s->keys.receives[*u.beacon & 1])) return;
    size_t to_come = sharded ? link->collector.last : 0;
    if (u.number > a->highest) {
        s->address = address;
        if (u.is_long && u.epoch != s->reader.epoch) stream_follow_epoch(link, u.epoch, u.number);
    }
    note_arrival(link, &u, size, sharded, at + us((float)to_come * m->turns.time.packet));
    if (takes_turns(m)) {
        turns_received(&m->turns, u.yields, u.elicits, to_come, link->now);
        if (u.yields && link->initiates) fixed_rate_follow(&m->fixed, link->now);
    } else if (!u.yields) {
        s->rate.wanted_at = link->now;
    }
    /* A turn that crossed ours knows nothing of it, here or on the way. */
    usec known = earlier(m->turns.busy_since - us(m->turns.time.soonest), link->now - us(s->flight.least_round_trip));
    if (u.has_ack) ack_take(link, &u.ack, takes_turns(m) ? known : LONG_AGO);
    if (u.kind != UNIT_EMPTY) take_symbols(link, &u);
    if (u.beacon_size) open_beacon(link, &u);
}

bool mavsec_link_receive(mavsec_link *link, const uint8_t *bytes, size_t size, uint32_t address, mavsec_time now) {
    medium *m = &link->medium;
    if (!size) return false;
    usec before = link->heard_at;
    link->now = link->heard_at = now;
    count(&link->meter, MAVSEC_RECEIVED_LINE_BYTES, size);
    bool news = false;
    for (reader in = {bytes, size, false}; in.left;) {
        if (!*in.at && !link->deframer.size) { /* padding is no sign of a turn */
            take_bytes(&in, 1);
            continue;
        }
        if (takes_turns(m)) news |= turns_heard(&m->turns, link->deframer.size, now);
        piece_kind kind = deframe(&size, &link->deframer, &in);
        uint8_t *piece = link->deframer.bytes;
        if (kind == PIECE_SHARD && !(size = shard_read(&link->collector, piece, size))) continue;
        news |= kind != PIECE_NONE;
        if (kind == PIECE_JUNK) count(&link->meter, MAVSEC_REFUSED_MALFORMED, 1);
        if (kind == PIECE_FRAGMENT) handshake_hear(link, piece, size, address);
        usec at = in.at == bytes + 1 ? before : now; /* a unit whose delimiter was lost ends only at the next one */
        if (kind == PIECE_UNIT || kind == PIECE_SHARD)
            take_unit(link, kind == PIECE_UNIT ? piece : link->collector.parts, size, kind == PIECE_SHARD, address, at);
    }
    return news;
}
