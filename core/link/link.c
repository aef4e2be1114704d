/* The link's public face, and the life of its sessions. */
#include "link.h"

#define FAST 12000 /* bytes a second, beyond which a window of plain symbols is too small */
#define SLOW 1000
#define REPLIES 3u /* in a row, as one handshake needs: what they answer may be recordings */
#define LAST_EPOCH 0xFFFFF0u

void tell(mavsec_link *link, mavsec_event_kind kind, const uint8_t *other, unsigned value) {
    link->host.event(link->host.context, &(mavsec_event){kind, link->up ? link->session.peer : NULL, other, value});
}

/* The key is replaced at each draw, so it reveals nothing that was drawn before. */
void draw(uint8_t *out, mavsec_link *link, size_t size) {
    uint8_t block[64] = {0};
    mavsec_chacha20(block, link->random, (const uint8_t[12]){0}, 0, block, sizeof block);
    memcpy(link->random, block, 32);
    memcpy(out, block + 32, size);
    mavsec_wipe(block, sizeof block);
}

float chance(mavsec_link *link) { return (float)((link->dice = link->dice * 1664525 + 1013904223) >> 16) / 65536; }

/* Setting up */

size_t largest_symbol(const mavsec_settings *settings) {
    return settings->radio.duplex && settings->radio.first_rate > FAST && !settings->fixed_rate ? WIDE_SYMBOL : SYMBOL;
}

static size_t aligned(size_t size) { return rounded_up(size, 8) * 8; }

/* Returns the size of it all. */
static size_t lay_out(size_t places[5], const mavsec_settings *settings) {
    size_t symbol = largest_symbol(settings), at = aligned(sizeof(mavsec_link));
    size_t sizes[] = {window_out_memory(symbol), window_in_memory(symbol), mvc_memory(MVC_DOWNLINK),
                      mvc_memory(MVC_UPLINK), pool_memory(settings->queue_frames, settings->queue_cells)};
    for (size_t i = 0; i < COUNT(sizes); at += aligned(sizes[i++])) places[i] = at;
    return at;
}

size_t mavsec_link_memory(const mavsec_settings *settings) { return lay_out((size_t[5]){0}, settings); }

mavsec_link *mavsec_link_start(void *memory, const mavsec_settings *settings, const mavsec_identity *identity,
                               const mavsec_host *host, const uint8_t seed[32]) {
    mavsec_link *link = memset(memory, 0, sizeof *link);
    size_t places[5];
    lay_out(places, settings);
    link->settings = *settings;
    link->identity = *identity;
    link->host = *host;
    link->initiates = role_of(identity->certificate) == ROLE_GROUND;
    link->memory.window_out = (uint8_t *)memory + places[0];
    link->memory.window_in = (uint8_t *)memory + places[1];
    link->memory.encoder = (uint8_t *)memory + places[link->initiates ? 3 : 2];
    link->memory.decoder = (uint8_t *)memory + places[link->initiates ? 2 : 3];
    link->memory.queue = (uint8_t *)memory + places[4];
    link->heard_at = link->greeted_at = LONG_AGO;
    memcpy(link->random, seed, 32);
    uint8_t dice[4];
    draw(dice, link, sizeof dice);
    link->dice = load(dice, sizeof dice);
    medium_start(&link->medium, &link->settings, &link->host, &link->meter, !link->initiates);
    link->collector.missed = settings->shared; /* a few shards that all came prove nothing, and acks are scarce there */
    handshake_start(link);
    return link;
}

void mavsec_link_allow(mavsec_link *link, bool guarded, bool updates) {
    link->guarded = guarded;
    link->updates = updates;
}

/* Sessions */

/* Whatever waited was meant for a peer that has gone, and goes with the session. */
static void end_session(mavsec_link *link, mavsec_event_kind why, const uint8_t *successor) {
    session *s = &link->session;
    if (!link->up) return;
    count(&link->meter, MAVSEC_DROPPED_RESTART, queue_backlog(&s->queue).frames);
    tell(link, why, successor, 0);
    s->queue.bond->members &= ~s->member;
    mavsec_job *jobs[] = {&link->sealing.job, &link->opening.job, &link->beacon.job, &link->peer_beacon.job,
                          &link->noise.job};
    for (size_t i = 0; i < COUNT(jobs); i++) abandon(jobs[i]);
    mavsec_wipe(s, sizeof *s);
    link->up = false;
    link->medium.hushed_until = earlier(link->medium.hushed_until, link->now + SHARED_MEMORY);
    if (link->medium.in_turn) medium_end_turn(&link->medium, false, 0);
}

static uint32_t symbol_size(const offer *from, const offer *to) {
    uint32_t fixed = load(from->fixed_rate, sizeof from->fixed_rate);
    return fixed && fixed < SLOW ? NARROW_SYMBOL : from->options & to->options & WIDE_SYMBOLS ? WIDE_SYMBOL : SYMBOL;
}

bool begin_session(mavsec_link *link, const candidate *c, uint32_t address) {
    session *s = &link->session;
    const offer *theirs = &c->offer;
    uint32_t run = load(theirs->run, sizeof theirs->run), ours = link->handshake.offer.options;
    bool same = is_peer(link, theirs->certificate), network = (ours | theirs->options) & ON_NETWORK;
    end_session(link,
                !same           ? MAVSEC_REPLACED
                : run == s->run ? MAVSEC_RENEWED
                                : MAVSEC_PEER_RESTARTED,
                theirs->certificate);
    memset(s, 0, sizeof *s);
    mavsec_bond *bond = bond_join(&s->member, link->host.bonds, node_of(theirs->certificate), run, link->now);
    if (!bond) return false;

    memcpy(s->peer, theirs->certificate, sizeof s->peer);
    memcpy(s->psk, c->pass.psk, sizeof s->psk);
    memcpy(s->first_transcript, c->secrets.transcript, sizeof s->first_transcript);
    confirm_key(s->confirm_keys[0], c->secrets.send);
    confirm_key(s->confirm_keys[1], c->secrets.receive);
    unit_key_derive(&s->sending, c->secrets.send, network, link->settings.fixed_rate);
    unit_key_derive(&s->receiving, c->secrets.receive, network, link->settings.fixed_rate);
    keys_start(&s->keys, &c->secrets, link->now);
    s->clock = c->clock;
    s->run = run;
    s->address = address;
    s->symbol = symbol_size(&link->handshake.offer, theirs);
    s->their_symbol = symbol_size(theirs, &link->handshake.offer);
    s->update_only = c->pass.update_only;
    s->standby = (ours | theirs->options) & ON_STANDBY;
    s->reported_at = s->whole_until = s->held_until = s->awake_until = s->pinged_at = s->twin_until = LONG_AGO;
    s->writer.written_at = s->writer.message_at = s->beacons.allowed_at = LONG_AGO;
    s->elicited_at = s->call_at = s->arrivals.heard_at = s->arrivals.elicited_at = link->now;
    s->ping_at = s->arrivals.ack_due = NEVER;
    s->writer.must_report = true;
    queue_start(&s->queue, link->memory.queue, &link->settings, &link->meter, bond);
    flight_start(&s->flight, link->now);
    /* Padding would cost a network's or a duty cycle's allowance, and other vehicles their air. */
    bool spares = network || link->settings.duty_cycle > 0 || (ours | theirs->options) & ON_SHARED;
    rate_start(&s->rate, &link->settings.radio, link->settings.radio.duplex && !link->settings.fixed_rate && !spares);
    stream_begin_epoch(link, false);
    stream_follow_epoch(link, 0, 0);
    if (!link->initiates) link->medium.hushed_until = theirs->options & ON_SHARED ? NEVER : LONG_AGO;
    link->up = true;
    link->sessions++;
    handshake_restart(link);
    count(&link->meter, MAVSEC_HANDSHAKES, !s->update_only);
    tell(link, s->update_only ? MAVSEC_OLD_EPOCH : MAVSEC_UP, NULL, 0);
    return true;
}

static void drop_session(mavsec_link *link, mavsec_event_kind why) {
    end_session(link, why, NULL);
    handshake_restart(link);
}

void mavsec_link_identify(mavsec_link *link, const mavsec_identity *identity, mavsec_time now) {
    bool renamed = memcmp(identity->certificate, link->identity.certificate, 44) ||
                   memcmp(identity->fleet_key, link->identity.fleet_key, 32);
    link->now = now;
    link->identity = *identity;
    if (link->up && (renamed || link->session.update_only || admit_peer(link, link->session.peer) != ADMITTED))
        end_session(link, MAVSEC_KEYS_CHANGED, NULL);
    handshake_restart(link);
}

void mavsec_link_close(mavsec_link *link) { drop_session(link, MAVSEC_CLOSED); }

static void watch(mavsec_link *link, const outlook *o) {
    session *s = &link->session;
    float waited = secs(link->now - earlier(s->flight.waiting_since, link->now));
    bool stalled = o->blind && waited >= STALL;
    if (s->update_only && !stalled) tell(link, MAVSEC_OLD_EPOCH, NULL, 0);
    if (stalled != s->stalled && !s->update_only)
        tell(link, stalled ? MAVSEC_STALLED : MAVSEC_RESUMED, NULL, o->contact == UNHEARD);
    s->stalled = stalled;
    sender_watch(link, o);
    pace_listing(link, o);
    keys_poll(link);
    if (s->writer.epoch > LAST_EPOCH || s->flight.next > INT32_MAX || (s->update_only && waited > HOLD_PEER))
        drop_session(link, MAVSEC_WORN_OUT);
}

/* Running */

mavsec_taken mavsec_link_send(mavsec_link *link, const uint8_t *frame, size_t size, mavsec_time arrived,
                              mavsec_time now) {
    session *s = &link->session;
    if (!size || mavlink_size(frame, size) != size) return MAVSEC_NOT_A_FRAME;
    if (!link->up || s->update_only) {
        count(&link->meter, MAVSEC_DROPPED_NO_SESSION, 1);
        return MAVSEC_NO_HURRY;
    }
    link->now = now;
    meaning is = meaning_of(frame, link->initiates);
    count(&link->meter, MAVSEC_OFFERED_BYTES, size);
    count(&link->meter, MAVSEC_STREAMED_BYTES, is_streamed(&is) ? size : 0);
    mavsec_bond *bond = s->queue.bond;
    bool first, was_empty = !s->queue.waiting;
    uint32_t number = bond_number(&first, bond, s->member, frame, size, now);
    uint32_t asked = answers_request(&bond->answers, frame, &is, !first, now);
    entry *e = queue_add(&s->queue, frame, size, is, number, earlier(arrived, now));
    if (!e) return MAVSEC_NO_HURRY;
    e->request = asked;
    if (first) answers_note(&bond->answers.asked, frame, &is, number, now);
    /* Telemetry joins what lingers already, until there is enough for a record. */
    bool enough = s->queue.lists[e->list].count % (s->queue.listed_at == e->at ? 8 : 64) == 0;
    return was_empty || enough || (is_urgent(&e->is) && is.kind != HEARTBEAT) || is.steers ? MAVSEC_POLL
                                                                                           : MAVSEC_NO_HURRY;
}

bool mavsec_link_manage(mavsec_link *link, const uint8_t *message, size_t size) {
    const queue *q = &link->session.queue;
    if (!link->up || !size || size > MAVSEC_MAX_MESSAGE) return false;
    /* Messages are never dropped, so they may have no more than a quarter of the memory. */
    size_t parts = q->lists[LIST_MESSAGES].count + rounded_up(size, MESSAGE_PART);
    if (parts > q->pool.entry_room / 4u || parts * rounded_up(1 + MESSAGE_PART, CELL_BYTES) > q->pool.cell_room / 4u)
        return false;
    for (size_t at = 0; at < size; at += MESSAGE_PART) {
        size_t part = fewer(size - at, MESSAGE_PART);
        if (messages_add(link, at + part < size ? MANAGEMENT_PART : MANAGEMENT_END, message + at, part)) continue;
        if (at) drop_session(link, MAVSEC_WORN_OUT); /* commands fill the memory, and half a message must not pass */
        return false;
    }
    return true;
}

void mavsec_link_radio_report(mavsec_link *link, unsigned percent_free, mavsec_time now) {
    link->now = now;
    link->session.rate.reports = true;
    if (link->up && !link->settings.fixed_rate && (link->session.rate.sounding || outlook_of(link).overdue))
        rate_reported(&link->session.rate, &link->settings.radio, percent_free, now);
}

static void say_handshake(mavsec_link *link) {
    uint8_t line[HELLO_LINE_SIZE];
    uint32_t address;
    size_t size = handshake_speak(line, &address, link);
    medium_send_line(&link->medium, line, size, address, link->now);
    medium_end_turn(&link->medium, true, chance(link));
    link->session.call_at = NEVER;
}

/* Sends what is due, and returns when more may be. */
static usec transmit(mavsec_link *link) {
    medium *m = &link->medium;
    session *s = &link->session;
    usec now = link->now;
    for (uint64_t written = link->meter.totals[MAVSEC_SENT_LINE_BYTES] - (m->out_size - m->out_at);;) {
        usec at = medium_flush(m, now);
        /* What is being opened may be the end of the peer's turn, and changes our ack. */
        if (at < NEVER || (takes_turns(m) && !m->in_turn && link->opening.job.state == MAVSEC_JOB_WAITING)) return at;
        outlook o = link->up ? outlook_of(link) : (outlook){0};
        usec shake = handshake_due(link);
        bool saves = shake <= now && o.blind && !s->shook && !m->in_turn; /* air time, which small units would take */
        if (shake < NEVER) shake = later(shake, duty_time_of(&m->duty, HELLO_LINE_SIZE, true, now));
        if (link->up && is_seated(m) && !m->in_turn && s->call_at == NEVER) s->call_at = now + us(CALL_INTERVAL);
        usec data = link->up ? later(sender_due(link, &o), saves ? shake : LONG_AGO) : NEVER;
        /* Where turns are scarce, a session and a handshake have them by turns. */
        bool replies = (!s->arrivals.highest || o.overdue) && m->answered_at > m->turn_began && s->shook < REPLIES;
        bool shakes = !m->in_turn && shake <= now && (replies || !s->shook || data > now);
        if (shakes && link->meter.totals[MAVSEC_SENT_LINE_BYTES] != written)
            return now; /* it may go to another address */
        bool urgent = link->up ? queue_backlog(&s->queue).awaited : handshake_is_keying(link);
        at = medium_grant(m, earlier(shake, data), o.contact, link->up, urgent, now);
        if (at > now) return at;
        s->shook = shakes ? (uint8_t)fewer(s->shook + 1u, REPLIES) : 0;
        if (shakes || !link->up) {
            say_handshake(link);
            return now;
        }
        if (!sender_send(link, &o)) return NEVER;
    }
}

mavsec_time mavsec_link_poll(mavsec_link *link, mavsec_time now) {
    link->now = now;
    usec tick = meter_tick(&link->meter, now);
    collect_late_jobs(link);
    if (link->up) {
        outlook o = outlook_of(link);
        watch(link, &o);
        if (link->up && o.overdue) tick = earlier(tick, now + us(BLIND_EPOCH / 8));
    }
    return earlier(transmit(link), tick);
}
