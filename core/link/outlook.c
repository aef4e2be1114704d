#include "link.h"

#define UNIT_OVERHEAD 9.0f
#define USUAL_PACKET 120      /* of a radio whose packets are long: few of them are full */
#define FIRST_SHARD_LOSS 0.2f /* until the first ack, where turns keep the radio from overflowing */
#define REDUNDANT 1.6f        /* times what is needed */
#define STRADDLING 1.5f       /* times the loss for each byte, since a unit that is cut needs both packets */
#define POSING_COST 1.3f
#define TRICKLING 3
#define FEW_SHARDS 6
#define FUTILE 0.28f
#define SPELL 600000 /* microseconds for which the other form is tried, */
#define SPELLS 12    /* once in so many */

/* For each byte more, the logarithm of a unit's chance falls by this much. */
static float loss_per_byte(const mavsec_radio *radio, float arrival, float size) {
    return (1 - arrival) / root(arrival) / (size + lower(radio->packet_size, USUAL_PACKET));
}

/* The share of the radio's packets that is lost, if this share of units of this size comes. */
static float packet_loss(const mavsec_radio *radio, float arrival, float size) {
    float exponent = loss_per_byte(radio, higher(arrival, MISS), size) * lower(radio->packet_size, USUAL_PACKET);
    return lower(exponent / (1 + exponent / 2), 1 - LOSSY);
}

losses inbound_losses(const mavsec_link *link) {
    const arrivals *a = &link->session.arrivals;
    float came = share_of(a->tally), implied = packet_loss(&link->settings.radio, came, a->usual_size);
    return (losses){a->sharded ? shard_loss(&link->collector) : implied, 1 - came};
}

losses outbound_losses(const mavsec_link *link) {
    const session *s = &link->session;
    float came = share_of(s->flight.tallies[s->alone]);
    float implied = packet_loss(&link->settings.radio, came, s->flight.usual_size);
    return (losses){s->shard_loss > 0 ? s->shard_loss : implied, 1 - came};
}

static bool may_shard(const mavsec_link *link) {
    const mavsec_radio *radio = &link->settings.radio;
    return radio->packet_size >= 12 && radio->packet_size <= MAX_SHARD && !radio->network &&
           (radio->duplex || link->settings.padding) && !link->medium.duty.bucket && !link->settings.fixed_rate;
}

/* The longer the packets, the fewer of them a whole unit needs. */
static float worth_sharding(const mavsec_radio *radio) {
    return SHARD_LOSS * (float)radio->packet_size / 12 * root((float)radio->packet_size / 12);
}

bool is_bursty(const collector *c, const mavsec_radio *radio, float load) {
    float runs = c->gaps / (c->came + 1); /* as high as the loss, if each packet has its own fate */
    float dearness = between(2.5f * load, 0.4f, 3);
    return c->missed - c->gaps > FEW_SHARDS && runs * runs < dearness * worth_sharding(radio) * shard_loss(c);
}

/* Under bit errors short packets come where long ones do not, and otherwise they only cost. Only trying tells which. */
static bool should_go_alone(const mavsec_link *link) {
    const session *s = &link->session;
    float packed = share_of(s->flight.tallies[0]), alone = share_of(s->flight.tallies[1]);
    bool untried = s->flight.tallies[1].sent < 1,
         light = gauge_read(s->rate.needed, link->now) < (1 - BUSY) * s->rate.value;
    /* Posing costs less, and saves most units from being cut at the end of a time slot. */
    float cost = s->rate.value < SLOW_SLOTS ? POSING_COST : ALONE_COST;
    bool better = !untried && alone > cost * packed, trying = untried || link->now / SPELL % SPELLS == 0;
    if (better) return !trying;
    return packed < 1 - LOSSY && (light || (trying && packed * cost < BUSY));
}

static bool may_go_alone(const mavsec_link *link) {
    return link->settings.radio.reads_mavlink && !link->settings.fixed_rate && !link->medium.duty.bucket;
}

/* A SiK whose air is much faster than its line sends bytes as they come, so that one unit would need many packets. */
static bool trickles(const mavsec_link *link) {
    return may_go_alone(link) && link->settings.radio.air_rate >= TRICKLING * link->settings.radio.line_rate;
}

void outlook_learn(mavsec_link *link, const ack *a) {
    session *s = &link->session;
    tally *known = &s->flight.tallies[0];
    s->alone = may_go_alone(link) && should_go_alone(link);
    if (!may_shard(link) || (s->shard_loss > 0 && !a->sharded)) return;
    float loss =
        a->sharded ? a->shard_loss : packet_loss(&link->settings.radio, share_of(*known), s->flight.usual_size);
    /* Shards that are so seldom of use probably straddle packets of another size than a modem was said to have. */
    bool futile =
        s->shard_loss > 0 && (share_of(*known) < FUTILE || (link->settings.radio.duplex && 1 - loss < FUTILE));
    if (a->sharded) s->whole_until = a->bursty || futile ? link->now + us(2 * NEWS) : LONG_AGO;
    bool was = s->shard_loss > 0,
         is = loss >= worth_sharding(&link->settings.radio) / (was ? 2.5f : 1) && link->now >= s->whole_until;
    s->shard_loss = is ? loss : 0;
    /* What was known was of the other form. A whole unit is lost at least as often as two packets are. */
    if (is != was) *known = (tally){known->sent / 4 * (is ? 1 : (1 - loss) * (1 - loss)), known->sent / 4};
}

/* Of so many shards, this many come, at the outlook's deviations. */
static float shards_that_come(const outlook *o, float count) {
    return count * (1 - o->shard_loss) - o->deviations * root(count * o->shard_loss * (1 - o->shard_loss));
}

static size_t most_shards(const mavsec_link *link, size_t line_bytes) {
    size_t packet = link->settings.radio.packet_size;
    return fewer(fewer(line_bytes, MAX_BURST - 2 * packet) / packet, MAX_SHARDS);
}

size_t outlook_fitting(const mavsec_link *link, const outlook *o, size_t line_bytes) {
    if (o->shard_loss <= 0) return fewer(line_bytes - fewer(line_bytes, 3), MAX_UNIT);
    size_t parts = (size_t)between(shards_that_come(o, (float)most_shards(link, line_bytes)), 1, MAX_PARTS);
    return fewer(parts * (link->settings.radio.packet_size - SHARD_OVERHEAD) - 1, MAX_UNIT);
}

form outlook_form(const mavsec_link *link, const outlook *o, size_t size, size_t line_bytes) {
    form f = {.lossy = o->arrival < 1 - MISS, .cost = 1 / o->rate};
    f.parting = !o->alone ? PACKED : o->rate < SLOW_SLOTS ? POSED : BROKEN;
    if (trickles(link) && (f.lossy || o->overdue)) f.parting = WHOLE;
    if (o->shard_loss <= 0) return f;
    size_t needed = shards_needed(size, link->settings.radio.packet_size), most = most_shards(link, line_bytes);
    for (f.shards = needed; f.shards < most && shards_that_come(o, (float)f.shards) < (float)needed - o->shard_loss;)
        f.shards++;
    return f;
}

static void judge_contact(outlook *o, const mavsec_link *link) {
    const flight *f = &link->session.flight;
    const medium *m = &link->medium;
    /* Until an ack has come there is only the handshake's, which includes every try that was lost. */
    float first = between(link->session.clock.least_round_trip, 0.5f, SILENCE);
    float trip = f->round_trip > 0 ? f->round_trip + 2 * f->deviation : first;
    o->timeout = higher(trip, takes_turns(m) ? m->turns.time.handover : 2 * link->settings.radio.latency + ACK_DELAY) +
                 m->turns.time.turn + FIRST_JITTER + (m->fixed.units ? m->fixed.period : 0) +
                 (m->duty.bucket ? THRIFT : 0) + (link->session.rate.sounding ? 2 * RECORD_TIME : 0);
    float waited = secs(link->now - earlier(f->waiting_since, link->now));
    o->overdue = waited > 2 * o->timeout;
    o->late = o->overdue || link->now - us(o->timeout) > f->oldest_at;
    /* The slower the radio, the longer a fade is worth waiting out, since the codec would have to learn again. */
    o->blind = o->overdue && waited > between(4 * COLD_START / link->session.rate.value, SILENCE, 2 * SILENCE);
    bool hears = link->now - link->greeted_at < us(SILENCE); /* if only its hellos, which need room too */
    bool hailed = o->overdue && link->greeted_at > link->session.arrivals.heard_at;
    /* A fade passes sooner than a ground goes deaf, so a vehicle is slow to give up its turns. */
    bool hopes = hears && !link->initiates && waited < 2 * SILENCE;
    o->contact = (!o->blind || hopes) && !hailed ? TWO_WAY : hears ? UNHEARD : SILENT;
}

/* Whether units go alone or as shards. The loss may have set in so hard that no ack tells of it. */
static void choose_form(outlook *o, const mavsec_link *link) {
    const session *s = &link->session;
    const turns *t = &link->medium.turns;
    bool duplex = link->settings.radio.duplex, full = link->now - queue_backlog(&s->queue).oldest > us(FRESH_PATIENCE);
    /* A peer that is heard and does not answer gets nothing as it is, so there is no air to save. */
    bool unheard = link->greeted_at - us(SILENCE / 2) > s->flight.waiting_since || o->contact == UNHEARD;
    bool fearful = o->overdue && (unheard || (o->lavish && !(full && o->blind) && (duplex || t->misses > 1)));
    o->alone = s->alone || (fearful && may_go_alone(link));
    if (!may_shard(link)) return;
    /* Parity costs a full link more as the loss grows, but where a repair waits for a turn it saves more too. */
    o->deviations = SHARD_DEVIATIONS * (!full ? 1 : duplex ? 0.5f : higher(1 - 2 * s->shard_loss, 0.5f));
    bool mirrors = o->overdue && s->arrivals.sharded && t->inbound.packets > SHARD_LOSS;
    float feared = higher(fearful ? 0.45f : 0, mirrors ? t->inbound.packets : 0);
    o->shard_loss = higher(higher(s->shard_loss, feared), s->flight.acked || duplex ? 0 : FIRST_SHARD_LOSS);
}

/* Each of these sets the unit's size, and returns the share of its bytes on the line that are its own. */

static float size_for_shards(outlook *o, const mavsec_link *link) {
    /* A few shards are mostly parity and header, so on a slow radio a unit of them may take longer. */
    float efficient = lower(SHARDED_SIZE / (1 - o->shard_loss), o->rate * 2 * RECORD_TIME);
    size_t longest = (size_t)higher(higher(o->rate * RECORD_TIME, efficient), LEAST_RECORD);
    o->unit_size = outlook_fitting(link, o, longest);
    return (float)o->unit_size / (float)medium_weight(&link->medium, 0, outlook_form(link, o, o->unit_size, longest));
}

static float size_for_whole(outlook *o, const mavsec_link *link) {
    const mavsec_radio *radio = &link->settings.radio;
    size_t longest = (size_t)higher(o->rate * RECORD_TIME, LEAST_RECORD);
    if (o->rate < radio->line_rate) longest = fewer(longest, more(radio->buffer, LEAST_RECORD));
    /* A unit that goes alone is a whole packet, so all of its loss is for its own length. */
    float extra = (float)medium_weight(&link->medium, 0, outlook_form(link, o, 0, 0)) - 3, head = UNIT_OVERHEAD + extra;
    float known = link->session.flight.usual_size - (o->alone ? USUAL_PACKET - radio->air_overhead : 0);
    /* However heavy the loss, units that share packets gain little from being shorter than is best at a half. */
    float per_byte = loss_per_byte(radio, between(o->arrival, o->alone ? 0 : 0.5f, o->overdue ? 0.5f : 1), known);
    if (!o->alone) per_byte *= STRADDLING;
    float best = UNIT_OVERHEAD + root(head / per_byte + head * head / 4) - head / 2 + SYMBOL / 2;
    o->unit_size = (size_t)lower((float)outlook_fitting(link, o, longest), best);
    return (float)o->unit_size / ((float)o->unit_size + extra);
}

outlook outlook_of(const mavsec_link *link) {
    const session *s = &link->session;
    bool fixed = link->settings.fixed_rate;
    outlook o = {.rate = fixed ? link->settings.radio.first_rate : s->rate.value};
    judge_contact(&o, link);
    if (o.late && !fixed && link->settings.radio.duplex) o.rate = rate_unwatched(&s->rate);
    o.full_rate = o.rate;
    if (link->initiates && link->settings.radio.reads_mavlink && !fixed)
        o.rate = lower(o.rate, rate_lending(&s->rate, &link->meter, link->now));
    o.arrival = between(o.blind ? 1 - LOSSY : flight_arrival(&s->flight, s->alone), MISS, 0.9995f);
    o.beacon_loss = higher(1 - o.arrival, o.late ? 0.5f : 0);
    o.light = o.arrival > 1 - 2 * LOSSY && !o.overdue;
    const entry *oldest = queue_first(&s->queue, LIST_FLIGHT);
    o.lag = oldest ? higher(secs(link->now - oldest->at) - s->flight.round_trip - STATE_WAIT, 0) : 0;
    /* Under light loss, a radio that borrows time loses more packets than that saves, unless it must borrow anyway. */
    float spare_limit =
        lower(o.rate, higher(s->rate.told / o.arrival, REDUNDANT * gauge_read(s->rate.needed, link->now)));
    /* Silence may also be a radio that has stopped sending, as a duty cycle makes it. */
    o.lavish = fixed || (gauge_read(s->rate.used, link->now) < spare_limit / (1 + o.overdue) &&
                         link->now >= s->rate.queued_until);
    choose_form(&o, link);
    float share = o.shard_loss > 0 ? size_for_shards(&o, link) : size_for_whole(&o, link);
    o.goodput = o.rate * share * higher(1 - UNIT_OVERHEAD / (float)o.unit_size, 0.5f) * o.arrival;
    return o;
}
