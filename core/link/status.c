/* Turns the link's counts into its status, and its load into the figure that steers an autopilot. */
#include "link.h"

/* ArduPilot slows down under 50 and speeds up above 90; PX4 does so under 35 and above 50. Under 35 both also pause
 * their parameters, so only true overload goes there. ArduPilot 4.5 pauses them up to 50, until its streams have
 * slowed. */
static const struct {
    float load, shed;
    uint8_t txbuf;
} STEERING[] = {{1.05f, 0.12f, 15}, {0.85f, 0.02f, 40}, {0.7f, 0, 50}, {0.5f, 0, 95}};
enum { HOLD = 50, SLOWEST_WITH_PARAMETERS = 35, PAUSE_PARAMETERS = 33, FREE = 100 };

/* Coded bytes a second that this end can deliver. */
static float capacity(const mavsec_link *link) {
    const medium *m = &link->medium;
    const timing *time = &m->turns.time;
    outlook o = outlook_of(link);
    float line = o.rate;
    if (takes_turns(m)) {
        float theirs = meter_lately(&link->meter, MAVSEC_RECEIVED_CODED_BYTES, link->now) * o.rate / o.goodput;
        line = higher(line * time->turn / (time->turn + time->handover) - theirs, line / 2);
        if (is_shared(m, link->now))
            line = lower(line, o.rate * time->turn / (time->turn + link->session.flight.round_trip));
    }
    line =
        lower(line, medium_rate(m, o.rate) * (m->fixed.units || m->duty.bucket ? 0.7f : 1)); /* whose units are short */
    /* Records' tags, acks and beacons take the rest. */
    return line * o.goodput / o.rate * (1 - ACK_SHARE) * (1 - SIDE_SHARE * (1 - o.arrival));
}

static float load_of(const mavsec_link *link, mavsec_counter offered, mavsec_counter bits, mavsec_counter bytes) {
    return meter_lately(&link->meter, offered, link->now) * meter_ratio(&link->meter, bits, bytes, 8) / 8 /
           capacity(link);
}

float utilisation(const mavsec_link *link) {
    return load_of(link, MAVSEC_OFFERED_BYTES, MAVSEC_SENT_CODED_BITS, MAVSEC_SENT_FRAME_BYTES);
}

static uint8_t txbuf(const mavsec_link *link) {
    const queue *q = &link->session.queue;
    float load = load_of(link, MAVSEC_STREAMED_BYTES, MAVSEC_STREAMED_CODED_BITS, MAVSEC_STREAMED_SENT_BYTES);
    float shed = meter_ratio(&link->meter, MAVSEC_SHED_BYTES, MAVSEC_STREAMED_BYTES, 0);
    size_t row = 0;
    while (row < COUNT(STEERING) && load <= STEERING[row].load && shed <= STEERING[row].shed) row++;
    uint8_t figure = row < COUNT(STEERING) ? STEERING[row].txbuf : FREE;
    if (link->session.listing_waits) return (uint8_t)fewer(figure, PAUSE_PARAMETERS);
    bool transferring = q->waiting >> LANE_PARAMETER || link->now < q->listed_at + us(BURST_PATIENCE);
    return transferring ? (uint8_t)more(figure, SLOWEST_WITH_PARAMETERS) : figure;
}

/* Nothing can overtake signed parameters, which would be dropped for the next heartbeat. So they must not queue. */
void pace_listing(mavsec_link *link, const outlook *o) {
    session *s = &link->session;
    if (!s->listing_waits && link->now > s->queue.listed_at + us(COMMAND_LIFETIME)) return;
    backlog waiting = queue_backlog(&s->queue);
    bool waits = waiting.oldest <= s->queue.listed_at &&
                 coded_size(link, &waiting) > o->goodput * FRESH_PATIENCE / (1 + s->listing_waits);
    if (waits == s->listing_waits) return;
    s->listing_waits = waits;
    tell(link, MAVSEC_STEER, NULL, 0);
}

void mavsec_link_status(mavsec_status *status, mavsec_link *link, mavsec_time now) {
    const session *s = &link->session;
    link->now = now;
    meter_tick(&link->meter, now);
    *status = (mavsec_status){.totals = link->meter.totals, .costs = link->meter.costs, .txbuf = HOLD};
    for (mavsec_counter i = 0; i < MAVSEC_COUNTERS; i++) status->lately[i] = meter_lately(&link->meter, i, now);
    status->heard_at = link->heard_at;
    status->greeted_at = link->greeted_at;
    if (!link->up || s->update_only) return;
    status->round_trip = s->flight.round_trip;
    status->least_round_trip = lower(s->flight.least_round_trip, s->clock.least_round_trip);
    status->rate = s->rate.sounding ? s->rate.told : s->rate.value;
    status->utilisation = utilisation(link);
    status->far_utilisation = now < s->reported_at + us(NEWS) ? s->far_utilisation : 0;
    status->stalled = s->stalled;
    status->hears_peer = now < s->arrivals.heard_at + us(s->stalled ? STALL : 2 * KEEPALIVE);
    status->quality = status->hears_peer ? 1 - inbound_losses(link).packets : 0;
    status->remote_quality = s->stalled ? 0 : 1 - outbound_losses(link).packets;
    status->queued = queue_backlog(&s->queue).frames;
    status->txbuf = s->stalled ? HOLD : txbuf(link);
    status->paths = (uint8_t)__builtin_popcount(s->queue.bond->members);
    status->resting = sender_rests(link);
}

void mavsec_link_contact(mavsec_contact *out, const mavsec_link *link) {
    const session *s = &link->session;
    const list *waiting = &s->queue.lists[LIST_MESSAGES];
    bool old = link->up && !s->update_only && !mavsec_equal(s->psk, link->identity.psk, sizeof s->psk);
    *out = (mavsec_contact){link->up ? s->peer : NULL,       link->sessions, s->run, s->address,
                            waiting->bytes - waiting->count, s->update_only, old,    s->delivered};
}

void mavsec_link_exchange(mavsec_exchange *exchange, const mavsec_link *link) {
    const medium *m = &link->medium;
    *exchange = (mavsec_exchange){m->in_turn ? NEVER : turns_over_at(&m->turns), m->answered_at, m->turns.time.turn,
                                  (uint8_t)turns_failures(&m->turns)};
}
