#include "queue.h"

#include "transfers.h"

#define MAX_URGENT 256 /* in one sender's lane */
#define UNSEALED UINT32_MAX
#define CHUNK_NUMBER 53 /* of a STATUSTEXT */

void queue_start(queue *q, void *memory, const mavsec_settings *settings, meter *m, mavsec_bond *bond) {
    *q = (queue){
        .meter = m, .bond = bond, .listed_at = LONG_AGO, .last_request.at = LONG_AGO, .corrections.last_at = LONG_AGO};
    pool_start(&q->pool, memory, settings->queue_frames, settings->queue_cells);
}

/* Lists */

typedef enum { BACK, FRONT } side;

static void place(queue *q, entry *e, size_t name, side at) {
    e->list = (uint8_t)name;
    list_insert(&q->pool, &q->lists[name], e, at == FRONT ? queue_first(q, name) : NULL);
    if (name < LANES) q->waiting |= 1u << name;
}

static void lift(queue *q, entry *e) {
    list_remove(&q->pool, &q->lists[e->list], e);
    if (!q->lists[e->list].count) q->waiting &= ~(1u << e->list);
}

static void forget(queue *q, entry *e) {
    lift(q, e);
    pool_free(&q->pool, e);
}

static void move(queue *q, entry *e, size_t name, side at) {
    lift(q, e);
    place(q, e, name, at);
}

void queue_drop(queue *q, entry *e, mavsec_counter cause) {
    if (!e->sent) {
        count(q->meter, cause, 1);
        if (is_streamed(&e->is)) count(q->meter, MAVSEC_SHED_BYTES, e->size);
    }
    forget(q, e);
}

static size_t lane_of(const meaning *is) {
    if (is_ordered(is)) return is->sender % SENDER_LANES;
    switch ((frame_kind)is->kind) {
    case HEARTBEAT:
        return LANE_HEARTBEAT;
    case STATE:
        return is->steers || is->id == ID_ATTITUDE || is->id == ID_POSITION ? LANE_FRESH : LANE_STATE;
    case EVENT:
        return LANE_EVENT;
    case CORRECTION:
        return LANE_CORRECTION;
    case BULK:
        return is->id == ID_PARAM_VALUE ? LANE_PARAMETER : is->id == ID_FTP ? LANE_FILE : LANE_BULK;
    case MESSAGE:
        return LIST_MESSAGES;
    default:
        return LANE_OTHER;
    }
}

/* Adding */

/* The oldest of the fullest list makes room, so a flood costs its own frames. Nothing urgent does, and no message. */
static bool make_room(queue *q, size_t size) {
    while (!pool_fits(&q->pool, size)) {
        entry *victim = NULL;
        for (size_t name = 0; name < LISTS; name++) {
            if (name == LIST_MESSAGES || (victim && q->lists[name].bytes <= q->lists[victim->list].bytes)) continue;
            entry *e = queue_first(q, name);
            while (e && (is_urgent(&e->is) || e->is.kind == MESSAGE)) e = queue_after(q, e);
            victim = e ? e : victim;
        }
        if (!victim) return false;
        queue_drop(q, victim, victim->is.stream ? MAVSEC_DROPPED_REPLACED : MAVSEC_DROPPED_OVERFLOW);
    }
    return true;
}

/* The link repeats a request by itself, so its sender's retry is needless until an answer is long overdue. */
static bool is_retry(queue *q, const uint8_t *frame, const meaning *is, usec at) {
    uint32_t sum = fnv1a(is->id << 16 ^ is->sender, mavlink_payload(frame), mavlink_length(frame));
    float since = secs(at - q->last_request.at);
    if (sum == q->last_request.digest && since >= RETRY_GAP && since < ANSWER_PATIENCE) return true;
    q->last_request.digest = sum;
    q->last_request.at = at;
    return false;
}

entry *queue_add(queue *q, const uint8_t *frame, size_t size, meaning is, uint32_t number, usec at) {
    if (is.kind == REQUEST && is_retry(q, frame, &is, at)) {
        count(q->meter, MAVSEC_DROPPED_MERGED, 1);
        return NULL;
    }
    if (is.kind == BULK && transfers_answers(q, frame, &is)) is.kind = ANSWER;
    size_t name = lane_of(&is);
    if (name == LANE_HEARTBEAT && q->lists[name].count >= MAX_URGENT)
        queue_drop(q, queue_first(q, name), MAVSEC_DROPPED_REPLACED);
    if ((is_urgent(&is) && q->lists[name].urgent >= MAX_URGENT) || !make_room(q, size)) {
        count(q->meter, MAVSEC_DROPPED_OVERFLOW, 1);
        return NULL;
    }
    if (name == LANE_OTHER && !q->lists[name].count) q->other_empty_at = at;
    if (is.is_signed && is.kind == BULK && is.id == ID_PARAM_VALUE) q->listed_at = at;
    entry *e = pool_take(&q->pool, frame, size);
    e->at = at;
    e->is = is;
    e->number = number;
    if (is.kind == CORRECTION) e->moved = corrections_added(&q->corrections, frame, at);
    q->awaited |= is.kind == COMMAND || is.kind == ANSWER || is.kind == REQUEST;
    place(q, e, name, BACK);
    return e;
}

backlog queue_backlog(const queue *q) {
    backlog all = {.oldest = NEVER};
    for (size_t name = 0; q->waiting >> name; name++) {
        const list *lane = &q->lists[name];
        if (!lane->count) continue;
        all.oldest = earlier(all.oldest, queue_first(q, name)->at);
        all.frames += lane->count;
        all.bytes += lane->bytes;
        all.urgent |= lane->urgent > 0;
        all.steers |= queue_last(q, name)->is.steers;
        all.awaited |= q->awaited && lane->urgent && name < SENDER_LANES;
    }
    return all;
}

/* Thinning */

/* The next frame in the lane that makes this one needless. The vehicle must see the sticks that a command came with. */
static entry *successor(const queue *q, const entry *e) {
    for (entry *next = e->is.stream ? queue_after(q, e) : NULL; next; next = queue_after(q, next)) {
        if (next->is.stream == e->is.stream) return next;
        bool same_sender = e->is.kind == CONTROL && next->is.sender == e->is.sender;
        if (same_sender && (next->is.kind == COMMAND || next->is.id == e->is.id)) break;
    }
    return NULL;
}

static bool blocks_urgent(const queue *q, const entry *e, usec now) {
    if (is_urgent(&e->is) || e->is.kind == EVENT || !q->lists[e->list].urgent) return false;
    bool listed =
        e->is.id == ID_PARAM_VALUE; /* a station is slow to ask for those again, so a heartbeat waits longer */
    while (!is_urgent(&e->is)) e = queue_after(q, e);
    return now - e->at > us(listed && e->is.kind == HEARTBEAT ? BURST_PATIENCE : FRESH_PATIENCE);
}

static float patience_of(const queue *q, const entry *e) {
    return e->is.steers ? CONTROL_PATIENCE : e->list == LANE_FRESH && q->behind ? FRESH_PATIENCE : BURST_PATIENCE;
}

static size_t place_in(const spending *s, const entry *e) { return (size_t)(e->is.stream % COUNT(s->of)); }

/* Nothing, for a stream that has been silent for long, so that none starves. */
static float spent_by(const spending *s, const entry *e, usec now) {
    size_t at = place_in(s, e);
    float since = secs(now - s->of[at].at);
    return s->of[at].stream == e->is.stream && since < SILENCE ? s->of[at].bits / (1 + since / SILENCE) : 0;
}

static void spend(spending *s, const entry *e, uint32_t bits, usec now) {
    size_t at = place_in(s, e);
    s->of[at].bits = spent_by(s, e, now) + (float)bits;
    s->of[at].stream = e->is.stream;
    s->of[at].at = now;
    s->usual += (s->of[at].bits - s->usual) / 16;
}

/* Short of air, streams get equal bytes, so a noisy sensor is thinned before a battery's state. */
static bool is_greedy(const queue *q, const entry *e, usec now) {
    return e->list == LANE_STATE && now < q->spending.scarce_until && secs(now - e->at) > BURST_PATIENCE / 2 &&
           spent_by(&q->spending, e, now) > q->spending.usual;
}

/* Whether the first of a lane has left it. */
static bool thin(queue *q, entry *e, usec now) {
    float waited = secs(now - e->at);
    bool standing = e->list == LANE_OTHER && secs(now - q->other_empty_at) > 2 * TELEMETRY_LIFETIME;
    bool beaconed = e->moved && e->is.kind == STATE; /* a full link has no air to send it twice */
    if (bond_has_arrived(q->bond, e->number) || (beaconed && q->behind)) {
        forget(q, e);
    } else if (is_greedy(q, e, now)) {
        queue_drop(q, e, MAVSEC_DROPPED_REPLACED);
    } else if (waited >= (standing ? BURST_PATIENCE : lifetime_of(&e->is)) || !bond_in_reach(q->bond, e->number) ||
               (e->is.kind == CORRECTION && !corrections_wanted(q, e, now)) || blocks_urgent(q, e, now)) {
        queue_drop(q, e, MAVSEC_DROPPED_EXPIRED);
    } else if (e->is.kind == BULK && !e->is.is_signed && !e->ours && bond_is_taken(q->bond, e->number)) {
        e->moved = (int32_t)(waited * 1000);
        move(q, e, LIST_LENT, BACK);
    } else if (waited > patience_of(q, e) && successor(q, e)) {
        /* The newest takes the oldest's place in the lane, unless it would overtake what it may not. */
        entry *newest = e, *next;
        if (e->list == LANE_STATE) q->spending.scarce_until = now + us(NEWS);
        while ((next = successor(q, newest))) {
            queue_drop(q, newest, MAVSEC_DROPPED_REPLACED);
            if (is_ordered(&next->is)) return true;
            newest = next;
        }
        move(q, newest, newest->list, FRONT);
    } else {
        return false;
    }
    return true;
}

static void recall(queue *q, entry *e) { move(q, e, lane_of(&e->is), FRONT); }

void queue_tidy(queue *q, usec now) {
    for (entry *e; (e = queue_first(q, LIST_LENT));) {
        if (bond_has_arrived(q->bond, e->number)) {
            forget(q, e);
        } else if (secs(now - e->at) > (float)e->moved / 1000 + BURST_PATIENCE) {
            e->ours = true;
            recall(q, e);
        } else {
            break;
        }
    }
    for (size_t name = 0; q->waiting >> name; name++)
        while (q->lists[name].count && thin(q, queue_first(q, name), now)) continue;
}

/* Taking */

static entry *next_urgent(queue *q) {
    for (size_t i = 0; i <= LANE_HEARTBEAT; i++) {
        size_t name = (q->urgent_turn + i) % (LANE_HEARTBEAT + 1);
        if (!q->lists[name].urgent) continue;
        q->urgent_turn = (uint8_t)(name + 1);
        return queue_first(q, name);
    }
    return NULL;
}

/* However short the air is, a station learns now and then where its vehicle is. */
static entry *next_unshown(const queue *q, usec now) {
    entry *e = queue_last(q, LANE_FRESH);
    while (e && now - q->shown_at[e->is.id == ID_POSITION] < us(KEEPALIVE)) e = queue_before(q, e);
    return e;
}

entry *queue_next(queue *q, appetite wanted, usec now) {
    queue_tidy(q, now);
    entry *best = wanted == TAKE_ALL ? NULL : next_urgent(q);
    if (best || wanted == TAKE_URGENT) return best ? best : next_unshown(q, now);
    float least = 1e9f;
    for (size_t name = 0; q->waiting >> name; name++)
        if (q->lists[name].count) least = lower(least, q->served[name]);
    for (size_t name = 0; name < LANES; name++) {
        entry *e = queue_first(q, name);
        q->served[name] = e ? q->served[name] - least : 0;
        if (!e || (wanted == TAKE_SOME && q->served[name] > LANE_LEAD)) continue;
        /* Behind a long queue, position and attitude do not wait for their place. */
        if (name == LANE_FRESH && q->behind) return e;
        if (!best || precedes(e->number, best->number)) best = e;
    }
    return best;
}

void queue_coded(queue *q, entry *e, uint32_t bits, usec now) {
    if (e->list < LANES) q->served[e->list] += (float)bits / 8;
    if (e->list == LANE_STATE) spend(&q->spending, e, bits, now);
    if (e->list == LANE_FRESH) q->shown_at[e->is.id == ID_POSITION] = now;
    if (e->is.kind == BULK) bond_take(q->bond, e->number);
    if (e->is.kind == CORRECTION) q->corrections.begun = (uint32_t)e->moved;
    if (!e->sent && e->is.kind != MESSAGE) {
        count(q->meter, MAVSEC_SENT_FRAMES, 1);
        count(q->meter, MAVSEC_SENT_FRAME_BYTES, e->size);
        count(q->meter, MAVSEC_SENT_CODED_BITS, bits);
        count(q->meter, MAVSEC_QUEUE_MICROSECONDS, (uint64_t)(now - e->at));
        count(q->meter, MAVSEC_STREAMED_SENT_BYTES, is_streamed(&e->is) ? e->size : 0);
        count(q->meter, MAVSEC_STREAMED_CODED_BITS, is_streamed(&e->is) ? bits : 0);
        meter_cost(q->meter, e->is.id, e->size, bits);
    }
    e->sent = e->ours = true;
    e->end = UNSEALED;
    move(q, e, LIST_FLIGHT, BACK);
}

void queue_sealed(queue *q, uint32_t end, usec now) {
    for (entry *e = queue_last(q, LIST_FLIGHT); e && e->end == UNSEALED; e = queue_before(q, e)) e->end = end;
    backlog left = queue_backlog(q);
    q->awaited = left.awaited;
    q->behind = now - left.oldest > us(BURST_PATIENCE / (now < q->spending.scarce_until ? 3 : 2));
}

/* What became of them */

void queue_acknowledge(queue *q, uint32_t position) {
    for (entry *e; (e = queue_first(q, LIST_FLIGHT)) && e->end <= position;) {
        if (e->is.kind != MESSAGE) bond_arrived(q->bond, e->number);
        forget(q, e);
    }
}

static bool continues_text(const queue *q, const entry *e) {
    uint8_t frame[MAX_FRAME];
    pool_read(frame, &q->pool, e);
    return e->is.id == ID_STATUSTEXT && field(frame, CHUNK_NUMBER, 1);
}

void queue_recall(queue *q, bool blind) {
    float events = 0;
    bool mid_text = false;
    for (entry *e; (e = queue_last(q, LIST_FLIGHT));) {
        bool kept = e->is.kind == EVENT && (events++ < KEPT_EVENTS || (mid_text && events < 2 * KEPT_EVENTS));
        if (e->is.kind == EVENT) mid_text = kept && continues_text(q, e);
        if (!blind || kept || is_urgent(&e->is) || e->is.kind == MESSAGE)
            recall(q, e);
        else if (e->is.kind == BULK && !e->is.is_signed)
            move(q, e, LIST_PARKED, FRONT);
        else
            forget(q, e);
    }
}

void queue_unpark(queue *q) {
    for (entry *e; (e = queue_last(q, LIST_PARKED));) recall(q, e);
}
