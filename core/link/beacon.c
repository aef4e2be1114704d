#include "link.h"

#define MAX_WATCHED 32
#define OVERHEAD 24u /* of a beacon, so a shorter frame had better join another */

/* A frame that beacons may carry. */
typedef struct {
    entry *e;
    usec since, copied; /* of its stream's oldest frame that is open, and of the last beacon with any of them */
    usec due;
} watched;

typedef struct {
    watched all[MAX_WATCHED];
    size_t count;
    bool full;
    usec signed_since; /* the oldest open signed frame that no beacon carries */
} watch;

float beacon_horizon(const meaning *is) {
    if (is->steers) return CONTROL_HORIZON;
    if (is->kind == HEARTBEAT || is->id == ID_POSITION || is->id == ID_ATTITUDE) return STATE_HORIZON;
    return is_urgent(is) ? COMMAND_HORIZON : 0;
}

/* Each sender's frames must be considered in their order, so that what is watched never has a gap. */
static void consider(watch *w, const mavsec_link *link, entry *e) {
    if (e->is.kind == MESSAGE || secs(link->now - e->at) > lower(lifetime_of(&e->is), COMMAND_LIFETIME)) return;
    bool arrived = bond_has_arrived(link->session.queue.bond, e->number);
    if (beacon_horizon(&e->is) <= 0) {
        if (e->is.is_signed && !arrived) w->signed_since = earlier(w->signed_since, e->at);
        return;
    }
    if (w->full && is_ordered(&e->is)) return;
    watched next = {e, e->at, e->moved ? e->at + (usec)e->moved * 1000 : LONG_AGO, NEVER};
    for (size_t i = 0; e->is.stream && i < w->count; i++) {
        if (w->all[i].e->is.stream != e->is.stream) continue;
        next.since = w->all[i].since;
        next.copied = later(next.copied, w->all[i].copied);
        memmove(&w->all[i], &w->all[i + 1], (--w->count - i) * sizeof *w->all);
    }
    /* Room is kept for heartbeats and positions. */
    w->full |= w->count >= MAX_WATCHED * 3 / 4;
    if (!arrived && w->count < MAX_WATCHED) w->all[w->count++] = next;
}

/* State that a beacon overtakes is lost, so the stream has some time first: under light loss, enough for a repair. */
static float wait_of(const meaning *is, float pause, const outlook *o) {
    if (!is->stream || is->steers) return pause;
    if (o->light) return 3 * STATE_WAIT;
    return is->kind == HEARTBEAT ? pause : higher(STATE_WAIT / (is->id == ID_POSITION ? 2 : 1) - o->lag, 0);
}

/* Returns the one that has missed most of its turns, or else is due first. NULL if there is none. */
static const watched *survey(watch *w, const mavsec_link *link, const outlook *o) {
    const queue *q = &link->session.queue;
    /* One nonce for each unit's number. */
    if (is_busy(&link->beacon.job) || link->session.beacons.nonce == link->session.flight.next) return NULL;
    w->count = w->full = 0;
    w->signed_since = NEVER;
    for (entry *e = queue_first(q, LIST_FLIGHT); e; e = queue_after(q, e)) consider(w, link, e);
    for (size_t name = 0; name <= LANE_FRESH; name++)
        for (entry *e = queue_first(q, name); e; e = queue_after(q, e)) consider(w, link, e);

    const watched *first = NULL;
    float most = 0, copies = higher(tries(o->beacon_loss, MISS), 2);
    for (watched *each = w->all; each < w->all + w->count; each++) {
        const entry *e = each->e;
        if (e->size > MAX_UNIT / 2) continue;
        float extra = e->is.id == ID_ATTITUDE ? ATTITUDE_WAIT : 0;
        float pause = higher((beacon_horizon(&e->is) + 2 * extra * lower(BEACON_RATE / o->rate, 1)) / copies, LINGER);
        float wait = wait_of(&e->is, pause, o) + higher(extra - o->lag, 0);
        /* At a fixed rate units come in bursts, and few: each carries what is awaited, and state waits for an ack. */
        if (link->medium.at_fixed_rate) {
            bool awaited = !e->is.stream || e->is.steers;
            wait = awaited ? 0 : wait + 2 * link->medium.fixed.period;
            pause = awaited ? SLACK / 3 : pause;
        }
        each->due = later(each->since + us(wait), each->copied + us(pause));
        /* A receiver refuses signed frames that a newer one has overtaken, so those first get their chance. */
        if (e->is.is_signed && w->signed_since <= e->at) each->due = later(each->due, e->at + us(BURST_PATIENCE));
        float overdue = secs(link->now - each->due) / (each->due > link->now ? 1 : pause);
        /* Each state goes once before any goes again. */
        if (e->moved && e->is.stream && !e->is.steers) overdue = lower(overdue, 0);
        if (first && overdue <= most) continue;
        first = each;
        most = overdue;
    }
    return first;
}

usec beacon_due(const mavsec_link *link, const outlook *o) {
    watch w;
    const watched *first = survey(&w, link, o);
    return first ? first->due : NEVER;
}

static bool in_chain(const entry *e, const entry *with) {
    return e == with || (is_ordered(&e->is) && is_ordered(&with->is) && e->is.sender == with->is.sender);
}

void beacon_write(mavsec_link *link, const outlook *o, size_t size, size_t most) {
    session *s = &link->session;
    beacons *b = &s->beacons;
    watch w;
    const watched *first = survey(&w, link, o);
    if (!first) return;
    uint8_t *start = link->beacon.data + 1, *at = start, item[ANSWER_ITEM_SIZE + MAX_FRAME_ITEM];
    uint32_t *numbers = b->recent[b->count % COUNT(b->recent)].numbers, taken = 0;
    const entry *before = NULL;
    size_t growth = link->settings.cipher == BLOCK_CIPHER ? MAX_GROWTH : TAG;
    for (int others = 0; others < 2; others++) {
        bool fits = true;
        for (watched *each = w.all; each < w.all + w.count; each++) {
            entry *e = each->e;
            bool early = each->due - link->now < us(LINGER) ||
                         (!o->light && e->is.kind == HEARTBEAT && link->now - each->since > us(FRESH_PATIENCE));
            if (others ? in_chain(e, first->e) || is_ordered(&e->is) || !early : !in_chain(e, first->e)) continue;
            size_t length = (size_t)(put_frame_item(item, link, e, before) - item), used = (size_t)(at - start);
            fits = (others || fits) && taken < MAX_BEACON_FRAMES &&
                   used + length + growth < (others && length > OVERHEAD ? size : most);
            if (fits) {
                at = put_bytes(at, item, length);
                before = e;
                numbers[taken++] = e->number;
            }
            /* What does not fit has had its turn too, or it would be due for ever. */
            if (fits || !others) e->moved = (int32_t)((link->now - e->at) / 1000) + 1;
        }
    }
    b->recent[b->count % COUNT(b->recent)].count = taken;
    b->recent[b->count % COUNT(b->recent)].unit = 0;
    if (!taken) return;
    b->nonce = s->flight.next;
    b->phase = s->keys.phase;
    s->keys.uses++;
    start_cipher(link, &link->beacon.job, MAVSEC_SEAL, keys_sending(&s->keys), beacon_nonce(b->nonce), start,
                 (size_t)(at - start));
}

bool beacon_take(unit *u, mavsec_link *link, size_t most) {
    beacons *b = &link->session.beacons;
    mavsec_job *job = &link->beacon.job;
    if (collect(job) != MAVSEC_JOB_DONE || u->number - b->nonce > INT8_MAX || job->size >= most) return false;
    b->recent[b->count++ % COUNT(b->recent)].unit = u->number;
    link->beacon.data[0] = (uint8_t)((u->number - b->nonce) * 2 + b->phase);
    u->beacon = link->beacon.data;
    u->beacon_size = job->size + 1;
    return true;
}

void beacon_acked(mavsec_link *link, uint32_t highest, uint8_t came) {
    beacons *b = &link->session.beacons;
    for (size_t i = 0; i < COUNT(b->recent); i++) {
        uint32_t back = highest - b->recent[i].unit;
        if (!b->recent[i].unit || back > 8 || (back && !(came >> (back - 1) & 1))) continue;
        while (b->recent[i].count) bond_arrived(link->session.queue.bond, b->recent[i].numbers[--b->recent[i].count]);
    }
}
