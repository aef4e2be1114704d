#include "link.h"

#define ACK_LINE_SIZE 22.0f

/* Giving */

static bool is_lossy(const mavsec_link *link, const outlook *o) {
    return o->overdue || lower(o->arrival, share_of(link->session.arrivals.tally)) < 1 - LOSSY;
}

float ack_delay(const mavsec_link *link, const outlook *o) {
    bool lossy = is_lossy(link, o);
    float free = lossy && !o->overdue ? SIDE_SHARE * rate_left(&link->session.rate, link->now) : 0;
    float share = ACK_SHARE * o->full_rate; /* a peer to which time is lent needs them as much as ever */
    return higher(lossy ? ACK_DELAY / 2 : ACK_DELAY, lower(ACK_LINE_SIZE / higher(share, free), LONGEST_BACKOFF));
}

static bool is_whole(const arrivals *a, const window_in *window) {
    return a->end && window->read == a->end * window->symbol && (uint8_t)(a->came >> 1) == UINT8_MAX && !a->sharded;
}

void ack_add(unit *u, mavsec_link *link, const outlook *o) {
    session *s = &link->session;
    const arrivals *a = &s->arrivals;
    const window_in *window = &s->reader.window;
    bool in_turns = takes_turns(&link->medium);
    bool again = is_lossy(link, o) && link->now < a->elicited_at + us(LONGEST_BACKOFF);
    bool due = a->ack_due < NEVER ? in_turns || link->now >= a->ack_due + us(ack_delay(link, o) / 2) : a->unasked;
    due |= link->medium.at_fixed_rate && is_lossy(link, o);
    /* Within a turn it is repeated, but not so soon that one fade would take both. */
    bool repeats = in_turns && (again || o->contact == UNHEARD) &&
                   (!link->medium.turn_elicits || link->now >= a->acked_at + us(ACK_DELAY / 2));
    if (!(u->has_ack = a->highest && (due || repeats))) return;
    u->ack = (ack){
        .highest = (uint16_t)a->highest,
        .when = (uint16_t)(a->highest_at / ACK_TICK),
        .read = (uint16_t)window->read,
        .rank = (uint16_t)window_rank(window),
        .count = a->count,
        .came = (uint8_t)(a->came >> 1),
        .shard_loss = shard_loss(&link->collector),
        .sharded = a->sharded,
        .bursty = is_bursty(&link->collector, &link->settings.radio, s->far_utilisation),
        .crowded = window->missing > MAX_HOLES / 2,
        .spoilt = s->reader.spoilt,
        /* An answer should not wait for the packet more that a whole ack may take. */
        .brief = link->now <= s->held_until && in_turns && !link->medium.duty.bucket && is_whole(a, window),
    };
    s->arrivals.unasked = false;
    s->arrivals.acked_at = link->now;
    s->arrivals.ack_due = again && !in_turns ? link->now + us(ack_delay(link, o) / 2) : NEVER;
}

/* Taking */

static void take_progress(mavsec_link *link, const ack *a) {
    session *s = &link->session;
    stream_out *out = &s->writer;
    uint32_t read = expanded(a->read, 16, out->window.acked),
             rank = expanded(a->rank, 10, out->window.acked / s->symbol);
    if (read > out->window.written || rank > out->window.sent || read > rank * s->symbol) return;
    if (read > out->window.acked) out->moved_at = link->now;
    out->window.acked = read;
    out->rank = rank;
    out->crowded = a->crowded;
    queue_acknowledge(&s->queue, read);
    reference_acked(&s->references, read);
}

void ack_take(mavsec_link *link, const ack *a, usec settled) {
    session *s = &link->session;
    flight *f = &s->flight;
    uint32_t number = flight_named(f, a), before = f->acked;
    if (!number) return;
    ack implied = flight_implied(f, number, s->symbol);
    if (a->brief) a = &implied;
    if (number > before) {
        uint32_t lost = flight_acked(f, number, a, link->now);
        count(&link->meter, MAVSEC_LOST_UNITS, lost);
        count(&link->meter, MAVSEC_ARRIVED_UNITS, number - before - lost);
        if (!link->settings.fixed_rate && !a->brief) {
            const mavsec_radio *radio = &link->settings.radio;
            rate_sighted(&s->rate, radio, f, a->when, s->clock.least_round_trip, link->now);
            rate_share(&s->rate, radio, meter_lately(&link->meter, MAVSEC_RECEIVED_LINE_BYTES, link->now));
        }
        outlook_learn(link, a);
        link->medium.turns.outbound = outbound_losses(link);
        beacon_acked(link, number, a->came);
        queue_unpark(&s->queue);
        medium_answered(&link->medium, number + 1 == f->next);
    }
    bool current = f->acked_epoch == s->writer.epoch;
    if (current) take_progress(link, a);
    flight_settle(f, s->writer.epoch, s->writer.rank, settled);
    float owed = (float)(f->owed * s->symbol);
    if (current && (a->spoilt || (owed > COLD_START && owed > outlook_of(link).goodput * BURST_PATIENCE)))
        stream_begin_epoch(link, false);
}
