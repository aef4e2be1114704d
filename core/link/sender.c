#include "link.h"

#define SMALL 40u /* on the line: the least that is worth beginning a unit for */
#define RECORD_OVERHEAD 22.0f
#define HALF_A_FRAME 12.0f                   /* coded: a block ends with the frame that passes its size */
#define LONG_AFTER (LOGGED - 2 * REORDERING) /* units that the peer may have missed, and still read a short number */

/* When each thing that a unit can hold is due. */
typedef struct {
    usec beacon, source, frames, upkeep, repair, spare, probe, ack;
    float lack;  /* that repairs should make up */
    bool mends;  /* they cover only what is known to be lacking, so that no later loss holds it up */
    bool frugal; /* only what is urgent can be afforded */
} plan;

/* Frames */

bool sender_rests(const mavsec_link *link) {
    const session *s = &link->session;
    return s->standby && link->now >= s->awake_until && link->now < s->queue.bond->works_until;
}

static float record_budget(const outlook *o) {
    /* A short record under heavy loss is mostly tag and repairs, but on a slow radio a long one is read late. */
    float lossy = lower(LEAST_RECORD / higher(o->arrival * o->arrival, 0.25f), 2 * RECORD_TIME * o->goodput);
    float least = o->shard_loss > 0 ? (float)o->unit_size - SMALL / 2 : lossy;
    return higher(o->goodput * RECORD_TIME * o->arrival, higher(least, LEAST_RECORD));
}

float coded_size(const mavsec_link *link, const backlog *waiting) {
    return (float)waiting->bytes * meter_ratio(&link->meter, MAVSEC_SENT_CODED_BITS, MAVSEC_SENT_FRAME_BYTES, 4) / 8;
}

static usec frames_due(const mavsec_link *link, const outlook *o, const backlog *waiting) {
    const session *s = &link->session;
    if (!waiting->frames) return NEVER;
    if (sender_rests(link)) return earlier(waiting->oldest + us(STANDBY_PATIENCE), s->queue.bond->works_until);
    if (waiting->awaited || waiting->bytes >= MAX_PLAIN / 2 || coded_size(link, waiting) >= record_budget(o))
        return LONG_AGO;
    float linger = higher(LINGER, lower(LINGER_BYTES / o->rate, RECORD_TIME));
    float slot = LINGER_SLOT * link->settings.radio.latency;
    if (waiting->steers) return s->writer.written_at + us(linger);
    return waiting->oldest + us(higher(linger, slot) + LOSSY_LINGER * (1 - o->arrival));
}

/* What so many bytes of the line leave for another record. */
static float record_room(const mavsec_link *link, const outlook *o, size_t line_bytes) {
    return (float)fewer(line_bytes, 2 * MAX_RECORD) * o->goodput / o->rate -
           (float)window_unsent(&link->session.writer.window);
}

static void write_record(mavsec_link *link, const outlook *o, const plan *p, size_t line_bytes) {
    session *s = &link->session;
    backlog waiting = queue_backlog(&s->queue);
    bool frames = p->frames <= link->now;
    if (frames && sender_rests(link)) s->awake_until = link->now + us(STALL);
    /* One record takes the rest of a turn, rather than leave a short one, or two that could have shared a tag. */
    float left = record_room(link, o, line_bytes), most = record_budget(o), coded = coded_size(link, &waiting);
    bool fixed = link->medium.at_fixed_rate;
    bool takes_rest = fixed || left < 1.5f * most || (left < 2.25f * most && coded < left && !waiting.awaited);
    float size = higher(takes_rest ? left : most, fixed ? 2 * LEAST_RECORD : LEAST_RECORD) - RECORD_OVERHEAD;
    bool all_fits = coded < size && !(waiting.awaited && link->now < s->queue.spending.scarce_until);
    appetite wanted = p->frugal ? TAKE_URGENT : all_fits ? TAKE_ALL : TAKE_SOME;
    /* A last unit that is mostly header is a waste. */
    float payload = (float)((o->unit_size - SMALL / 4) / s->symbol * s->symbol),
          units = (float)(size_t)((size + RECORD_OVERHEAD) / higher(payload, 1));
    bool trims = wanted == TAKE_SOME && !fixed;
    if (trims && units >= 1) size = higher(units * payload - RECORD_OVERHEAD - HALF_A_FRAME, size / 2);
    /* Nothing in a record is read until all of it is there. */
    if (trims && waiting.awaited) size = lower(size, LEAST_RECORD);
    stream_write(link, (size_t)size, wanted, frames);
}

/* The plan */

static usec affordable(const mavsec_link *link, usec due, size_t bytes, bool essential) {
    return due < NEVER ? later(due, duty_time_of(&link->medium.duty, bytes, essential, link->now)) : NEVER;
}

static usec probe_due(const mavsec_link *link, const outlook *o) {
    const session *s = &link->session;
    const flight *f = &s->flight;
    if (is_seated(&link->medium)) return s->call_at;
    if (s->rate.sounding && !o->late) return LONG_AGO;
    usec last = f->eliciting ? s->elicited_at : link->now;
    bool open = f->waiting_since < NEVER || s->writer.window.acked < s->writer.window.sent * s->symbol;
    if (!open)
        return earlier(s->ping_at,
                       later(last, s->arrivals.elicited_at) + us(KEEPALIVE + (link->initiates ? o->timeout : 0)));
    bool prompt = takes_turns(&link->medium) && !o->blind;
    float wait = !s->asked ? THRIFT : prompt ? f->least_round_trip : lower(o->timeout, 1);
    return earlier(s->ping_at, last + us(wait));
}

static void plan_repairs(plan *p, const mavsec_link *link, const outlook *o) {
    const session *s = &link->session;
    const flight *f = &s->flight;
    if (s->writer.rank >= s->writer.window.sent) return;
    float burst = (float)o->unit_size / (float)s->symbol, loss = 1 - o->arrival;
    if (link->settings.radio.reads_mavlink && !o->alone) burst = higher(burst, SLOT_BURST);
    float owed = flight_owed(f, o->arrival);
    p->mends = owed >= 0.5f;
    p->lack = p->mends ? owed / o->arrival : flight_lack(f, s->writer.epoch, o->arrival, burst, CAUTION * loss);
    /* In a fade, new symbols would only add to what must be repaired before anything can be read. */
    if (o->late && !o->blind && !p->mends && !takes_turns(&link->medium)) {
        float doubted = flight_lack(f, s->writer.epoch, o->arrival / 4, burst, 0);
        if (doubted * (float)s->symbol > o->goodput * BURST_PATIENCE / 2) p->lack = higher(p->lack, doubted);
    }
    if (p->mends || p->lack > OWED) {
        p->repair = LONG_AGO;
        p->source = p->frames = p->upkeep = NEVER;
    }
    bool cheap_to_ask = takes_turns(&link->medium) && !o->overdue;
    if (p->repair < NEVER || cheap_to_ask || (loss * (float)(f->next - f->settled) < MISS && !o->overdue)) return;
    p->lack = flight_lack(f, s->writer.epoch, o->overdue ? o->arrival / 4 : o->arrival, burst, DEVIATIONS);
    if (p->lack >= 1) p->spare = LONG_AGO;
}

/* While the stream is so little behind that one packet soon repairs it, a spare repair does more for less. */
static bool needs_beacons(const mavsec_link *link, const outlook *o) {
    const session *s = &link->session;
    float packet = lower(SLOT_BURST, COMMAND_HORIZON * o->goodput / (float)s->symbol);
    bool nearly_whole = (float)(s->writer.window.sent - s->writer.rank) <= packet && o->lavish && !o->overdue &&
                        !takes_turns(&link->medium) && !link->medium.at_fixed_rate;
    return (o->beacon_loss > MISS || s->flight.owed) && !nearly_whole && !sender_rests(link);
}

/* The further the stream is behind, the more of the air they take from it. Nothing of theirs is lent. */
static float beacon_rate(const mavsec_link *link, const outlook *o) {
    float whole = medium_rate(&link->medium, o->full_rate);
    float left = whole - gauge_read(link->session.rate.needed, link->now);
    float most = higher(BEACON_RATE, whole * SIDE_SHARE / 2);
    float need = most * between(o->lag / STATE_WAIT, higher(o->beacon_loss / 2, LOSSY), 1);
    return between(need, left * SIDE_SHARE, whole * SIDE_SHARE);
}

static plan plan_of(const mavsec_link *link, const outlook *o) {
    const session *s = &link->session;
    const window_out *window = &s->writer.window;
    backlog waiting = queue_backlog(&s->queue);
    plan p = {NEVER, NEVER, NEVER, NEVER, NEVER, NEVER, probe_due(link, o), s->arrivals.ack_due, 0, false, false};
    if (window_unsent(window)) p.source = LONG_AGO;
    /* At a fixed rate a unit costs the same however little it holds, so the next record fills it. */
    size_t tail = link->medium.at_fixed_rate ? link->medium.fixed.size - SMALL * 3 / 4 : 0;
    if (!is_busy(&link->sealing.job) && window_room(window) >= MAX_RECORD + 2 && window_unsent(window) <= tail) {
        p.frames = frames_due(link, o, &waiting);
        p.upkeep = stream_upkeep_at(link);
    }
    /* A record that the turn cannot finish would hold up all that comes before the next. */
    if (!tail && link->medium.in_turn && link->medium.turn_elicits &&
        record_room(link, o, link->medium.turn_left) < LEAST_RECORD) {
        p.frames = p.upkeep = NEVER;
    }
    plan_repairs(&p, link, o);
    if (link->beacon.job.state > MAVSEC_JOB_WAITING)
        p.beacon = LONG_AGO;
    else if (needs_beacons(link, o))
        p.beacon = later(beacon_due(link, o), s->beacons.allowed_at);
    if (p.ack < NEVER && !takes_turns(&link->medium)) p.ack += us(ack_delay(link, o));

    p.frugal = duty_bytes(&link->medium.duty, false, link->now) < HELLO_LINE_SIZE;
    p.frames = affordable(link, p.frames, waiting.urgent ? LEAST_RECORD : HELLO_LINE_SIZE, waiting.urgent);
    p.upkeep =
        affordable(link, p.upkeep, s->writer.must_report ? LEAST_RECORD : HELLO_LINE_SIZE, s->writer.must_report);
    p.beacon = affordable(link, p.beacon, HELLO_LINE_SIZE, false);
    p.spare = affordable(link, o->lavish ? p.spare : later(p.spare, link->now + us(LINGER)), MAX_UNIT, false);
    usec *paced[] = {&p.beacon, &p.source, &p.frames, &p.upkeep, &p.repair, &p.spare};
    for (size_t i = 0; i < COUNT(paced); i++)
        *paced[i] = affordable(link, later(*paced[i], s->rate.paused_until), SMALL, true);
    bool pings = s->elicited_at < s->rate.empty_at && s->rate.empty_at < NEVER;
    p.probe = affordable(link, pings ? s->rate.empty_at : later(p.probe, s->rate.paused_until), SMALL, true);
    p.ack = affordable(link, p.ack, SMALL, true);
    return p;
}

static usec stream_due(const plan *p) { return earlier(earlier(p->source, p->repair), earlier(p->frames, p->upkeep)); }
static usec data_due(const plan *p) { return earlier(earlier(stream_due(p), p->spare), p->beacon); }

usec sender_due(const mavsec_link *link, const outlook *o) {
    plan p = plan_of(link, o);
    usec due = earlier(data_due(&p), earlier(p.probe, p.ack));
    bool answered = queue_backlog(&link->session.queue).awaited;
    return answered || link->medium.in_turn ? due : later(due, link->session.held_until);
}

/* Sending */

static size_t add_source(unit *u, uint8_t *body, mavsec_link *link, size_t symbols) {
    window_out *window = &link->session.writer.window;
    u->kind = UNIT_SOURCE;
    u->place = (uint16_t)window->sent;
    u->size = window_source(body, window, symbols);
    return rounded_up(u->size, window->symbol);
}

static size_t add_repair(unit *u, uint8_t *body, mavsec_link *link, size_t symbols, bool mends) {
    const stream_out *out = &link->session.writer;
    uint32_t base = window_base(&out->window), end = out->window.sent;
    if (mends) end = flight_unit(&link->session.flight, link->session.flight.settled)->end;
    if (out->crowded) end = (uint32_t)fewer(end, base + MAX_HOLES);
    symbols = fewer(symbols, end - base);
    u->kind = UNIT_REPAIR;
    u->place = (uint16_t)end;
    u->span = (uint8_t)((end + 1 - base) / 2);
    u->size = symbols * out->window.symbol;
    window_repair(body, &out->window, end, u->number, symbols);
    count(&link->meter, MAVSEC_SENT_REPAIRS, 1);
    return symbols;
}

/* Room for a body of that kind, in a unit of this size. */
static size_t room_for(unit_kind kind, unit u, const mavsec_link *link, size_t size) {
    u.kind = kind;
    return size - fewer(size, unit_overhead(&u, &link->session.sending));
}

/* An ack or a long head comes on top of the best size, since it is no reason to carry less. */
static size_t symbols_in(unit_kind kind, const unit *u, const mavsec_link *link, size_t best, size_t most) {
    size_t symbol = link->session.symbol, near_best = (room_for(kind, (unit){0}, link, best) + symbol / 2) / symbol;
    return fewer(more(near_best, 1), room_for(kind, *u, link, most) / symbol);
}

/* Returns the symbols that the unit holds. */
static size_t fill(unit *u, uint8_t *body, bool *spare, mavsec_link *link, const outlook *o, plan p, budget room) {
    session *s = &link->session;
    usec now = link->now;
    size_t most = room.exact ? room.exact - 3 : outlook_fitting(link, o, more(room.bytes, LEAST_RECORD));
    most = room.exact ? most : more(most, unit_overhead(u, &s->sending) + 2 + s->symbol);
    size_t best = room.exact ? most : fewer(o->unit_size, most);
    /* The gap that a deaf peer leaves holds enough parity only for a bare ack. */
    if (o->contact == UNHEARD && link->medium.in_turn && o->shard_loss > 0 && link->medium.tries % 2) return 0;
    if (p.beacon <= now) {
        size_t largest = room_for(UNIT_EMPTY, *u, link, room.exact ? most : MAX_UNIT);
        beacon_write(link, o, room_for(UNIT_EMPTY, *u, link, best), largest);
        if (beacon_take(u, link, largest) && !room.exact) return 0;
    }
    u->body = body;
    size_t symbols = symbols_in(UNIT_SOURCE, u, link, best, most);
    size_t unsent = rounded_up(window_unsent(&s->writer.window), s->symbol);
    if (unsent <= symbols + symbols / 3 + 1) /* a short tail is not worth a unit of its own */
        symbols = symbols_in(UNIT_SOURCE, u, link, most, most);
    if (symbols && unsent && earlier(p.source, earlier(p.frames, p.upkeep)) <= now)
        return add_source(u, body, link, symbols);
    symbols = symbols_in(UNIT_REPAIR, u, link, best, most);
    bool pads = p.probe <= now && s->rate.sounding && !o->late;
    bool probes = (p.probe <= now || room.exact) && s->writer.rank < s->writer.window.sent && !pads;
    if (symbols && (earlier(p.repair, p.spare) <= now || probes)) {
        *spare = p.repair > now;
        if (!room.exact) symbols = fewer(symbols, (size_t)higher(p.lack + 0.5f, 1));
        return add_repair(u, body, link, symbols, p.mends);
    }
    if ((*spare = pads)) memset(body, 0, u->size = (size_t)lower(o->rate * ACK_DELAY, (float)best / 2));
    return 0;
}

/* A turn may run over to finish a record, unless the peer has only left a gap. */
static size_t bytes_left(const mavsec_link *link, const outlook *o, budget room) {
    float rest = (float)window_unsent(&link->session.writer.window) * o->rate / o->goodput;
    return room.bytes + (rest > 0 && room.elastic && o->contact != UNHEARD ? (size_t)rest + SMALL : 0);
}

static bool ends_turn(const mavsec_link *link, const outlook *o) {
    budget room = medium_budget(&link->medium, link->now);
    if (room.exact) return room.bytes < room.exact;
    plan next = plan_of(link, o);
    return room.bytes >= SMALL ? data_due(&next) > link->now
                               : bytes_left(link, o, room) < SMALL || next.source > link->now;
}

static bool is_short(const mavsec_link *link, const outlook *o) {
    return link->session.queue.behind || (o->lag > 0 && gauge_read(link->session.rate.needed, link->now) > o->rate / 2);
}

bool sender_send(mavsec_link *link, const outlook *o) {
    session *s = &link->session;
    medium *m = &link->medium;
    flight *f = &s->flight;
    usec now = link->now;
    budget room = medium_budget(m, now);
    plan p = plan_of(link, o);
    if (earlier(p.frames, p.upkeep) <= now) {
        write_record(link, o, &p, room.bytes);
        p = plan_of(link, o);
    }
    bool working = link->sealing.job.state == MAVSEC_JOB_WAITING || link->beacon.job.state == MAVSEC_JOB_WAITING;
    if (!room.exact && data_due(&p) > now && (m->in_turn ? working : earlier(p.ack, p.probe) > now)) return !working;

    uint8_t body[MAX_UNIT], bytes[MAX_UNIT];
    unit u = {.number = f->next, .epoch = s->writer.epoch};
    u.is_long = f->acked_epoch != u.epoch || f->next - f->acked > LONG_AFTER;
    ack_add(&u, link, o);
    bool spare = false;
    room.bytes = bytes_left(link, o, room);
    size_t symbols = fill(&u, body, &spare, link, o, p, room);
    bool elicits = !is_empty(&u) || p.probe <= now || is_seated(m) || (o->contact == UNHEARD && m->in_turn);
    size_t size = room.exact ? room.exact - 3 : unit_overhead(&u, &s->sending) + u.size;
    form shape = outlook_form(link, o, size, o->contact == UNHEARD ? room.bytes : SIZE_MAX);
    size_t line_size = medium_weight(m, size, shape);

    if (elicits) s->ping_at = s->call_at = NEVER;
    if (u.beacon_size && !symbols && (!room.exact || stream_due(&p) <= now)) /* it has taken the stream's place */
        s->beacons.allowed_at =
            later(s->beacons.allowed_at, now - us(FRESH_PATIENCE)) + us((float)line_size / beacon_rate(link, o));
    rate_spend(&s->rate, line_size, spare || u.beacon_size, now);
    if (s->rate.sounding && u.kind == UNIT_SOURCE) shape.cost = 1 / s->rate.told;
    if (spare && !m->in_turn) shape.cost *= SPARE_COST;
    sent_unit logged = {
        .at = now,
        .end = s->writer.window.sent,
        .epoch = u.epoch,
        .symbols = (uint8_t)symbols,
        .source = u.kind == UNIT_SOURCE,
        .elicits = elicits,
        .alone = o->alone,
        .mends = p.mends && u.kind == UNIT_REPAIR,
    };
    flight_sent(f, logged, size, line_size);

    /* If an end is short of air time, an ack is asked for only once overdue, and else rides on what the peer sends. */
    if (elicits) s->asked = !(p.frugal || (m->duty.bucket && s->far_utilisation > 1)) || p.probe <= now || is_seated(m);
    u.elicits = m->turn_elicits |= elicits && s->asked;
    m->turn_left -= fewer(m->turn_left, line_size);
    bool last = !m->in_turn || ends_turn(link, o);
    u.yields = link->settings.radio.duplex ? !is_short(link, o) : last;
    size = unit_write(bytes, &u, &s->sending, size);
    usec until = f->log[u.number % LOGGED].at = medium_send_unit(m, bytes, size, shape, last, s->address, now);
    if (elicits) s->elicited_at = until;
    if (last) medium_end_turn(m, u.elicits, chance(link));
    return true;
}

/* Epochs */

void sender_watch(mavsec_link *link, const outlook *o) {
    session *s = &link->session;
    stream_out *out = &s->writer;
    queue_tidy(&s->queue, link->now);
    if (!s->standby && !o->overdue) {
        usec until = earlier(link->now + us(STANDBY_PATIENCE), s->flight.waiting_since + us(2 * o->timeout));
        s->queue.bond->works_until = later(s->queue.bond->works_until, until);
    }
    if (out->window.acked == out->window.written) out->moved_at = link->now;
    float age = secs(link->now - out->began_at), stuck = secs(link->now - out->moved_at);
    bool spent =
        age > (window_unsent(&out->window) ? 2 : 1) * BLIND_EPOCH || window_room(&out->window) < MAX_RECORD + 2;
    if ((o->blind ? spent && stuck > 0 : stuck > 2 * (SILENCE + o->timeout)) || out->window.written > INT32_MAX)
        stream_begin_epoch(link, o->blind);
}
