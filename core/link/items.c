#include "link.h"
#include "transfers.h"

/* Writing */

uint8_t *put_answer_item(uint8_t *out, const entry *e) {
    if (!e->request) return out;
    return put(put(put(out, ITEM_ANSWER | (e->request & REQUEST_MASK) >> 8, 1), e->request, 1), e->number, 1);
}

labels labels_of(const mavsec_link *link, const entry *e) {
    return (labels){e->number, clock_stamp(&link->session.clock, e->at)};
}

uint8_t *put_frame_item(uint8_t *out, const mavsec_link *link, const entry *e, const entry *before) {
    uint8_t frame[MAX_FRAME];
    pool_read(frame, &link->session.queue.pool, e);
    labels last = labels_of(link, before ? before : e);
    return reference_encode(put_answer_item(out, e), &link->session.references, frame, e->is.stream, labels_of(link, e),
                            before ? &last : NULL);
}

uint8_t *put_report_item(uint8_t *out, mavsec_link *link) {
    out = clock_put(put(out, ITEM_REPORT, 1), &link->session.clock, link->now);
    return put(put(out, (uint32_t)lower(100 * utilisation(link), 255), 1), link->now < link->session.twin_until, 1);
}

uint8_t *put_message_item(uint8_t *out, const mavsec_link *link, const entry *e) {
    uint8_t part[MAX_FRAME];
    pool_read(part, &link->session.queue.pool, e);
    return put_bytes(put(put(put(out, ITEM_MESSAGE, 1), e->number, 2), e->size, 1), part, e->size);
}

bool messages_add(mavsec_link *link, subject about, const uint8_t *bytes, size_t size) {
    session *s = &link->session;
    uint8_t part[1 + MESSAGE_PART] = {(uint8_t)about};
    if (size) memcpy(part + 1, bytes, size);
    return queue_add(&s->queue, part, 1 + size, (meaning){.kind = MESSAGE}, s->messages.next_out, link->now) &&
           (s->messages.next_out++, true);
}

/* Reading */

static bool read_message(mavsec_link *link, reader *in) {
    messages *m = &link->session.messages;
    uint32_t serial = take(in, 2), size = take(in, 1);
    const uint8_t *part = take_bytes(in, size);
    if (!part || !size--) return false;
    if (serial != m->next_in) return true;
    m->next_in++;
    if (part[0] == REKEY) {
        keys_hear(link, part + 1, size);
        return true;
    }
    if (m->size + size > sizeof m->partial) {
        m->size = 0;
        return false;
    }
    memcpy(m->partial + m->size, part + 1, size);
    m->size += size;
    if (part[0] == MANAGEMENT_PART) return true;
    if (m->size) link->host.message(link->host.context, m->partial, m->size);
    m->size = 0;
    return true;
}

static void read_report(mavsec_link *link, reader *in) {
    session *s = &link->session;
    clock_take(&s->clock, in, link->now);
    s->far_utilisation = (float)take(in, 1) / 100;
    s->reported_at = link->now;
    if (take(in, 1)) tell(link, MAVSEC_HAS_TWIN, NULL, 0);
}

static bool has_room(const tray *t) { return t->size <= MAX_PLAIN && t->count < COUNT(t->label); }

static void keep(tray *t, size_t size, labels label) {
    t->label[t->count++] = label;
    t->size += size;
}

static bool read_frame(const mavsec_link *link, tray *t, uint8_t name, reader *in) {
    if (!has_room(t)) return false;
    labels label, *last = t->count ? &t->label[t->count - 1] : NULL;
    size_t size = reference_decode(t->frames + t->size, &label, last, &link->session.their_references, name, in);
    if (size) keep(t, size, label);
    return size;
}

static bool read_block(mavsec_link *link, tray *t, reader *in) {
    stream_in *stream = &link->session.reader;
    size_t size = in->left;
    if (!stream->codec) stream->codec = mvc_start(link->memory.decoder, link->initiates ? MVC_DOWNLINK : MVC_UPLINK);
    mvc_decode(stream->codec, take_bytes(in, size), size);
    count(&link->meter, MAVSEC_RECEIVED_CODED_BYTES, size);
    for (mvc_label step; has_room(t);) {
        if (!(size = mvc_get(t->frames + t->size, &step, stream->codec))) return mvc_intact(stream->codec);
        stream->last.number += (uint32_t)step.number + 1;
        stream->last.stamp += (uint32_t)step.stamp;
        keep(t, size, stream->last);
    }
    return false;
}

static bool read_answer(tray *t, uint8_t kind, reader *in) {
    if (t->answer_count == MAX_ANSWERS) return false;
    t->answers[t->answer_count].request = (uint16_t)((uint32_t)(kind - ITEM_ANSWER) << 8 | take(in, 1));
    t->answers[t->answer_count++].frame = (uint8_t)take(in, 1);
    return true;
}

static bool misleads(const mavsec_link *link, const tray *t, uint32_t number) {
    const session *s = &link->session;
    float patience = higher(ANSWER_PATIENCE, s->flight.least_round_trip + LONGEST_BACKOFF);
    for (size_t i = 0; i < t->answer_count; i++)
        if (t->answers[i].frame == (uint8_t)number)
            return answers_misleads(&s->queue.bond->answers, t->answers[i].request, patience, link->now);
    return false;
}

static void deliver(mavsec_link *link, const tray *t, const uint8_t *frame, size_t size, labels label) {
    session *s = &link->session;
    mavsec_bond *bond = s->queue.bond;
    if (delivery_has_seen(&bond->delivery, label.number)) return;
    meaning is = meaning_of(frame, !link->initiates);
    /* A copy that has a stamp of its own, or comes by another path, may still pass. */
    if ((!is_harmless(&is) &&
         !clock_in_time(&s->clock, label.stamp, lifetime_of(&is), s->flight.least_round_trip, link->now)) ||
        (is.kind == ANSWER && misleads(link, t, label.number))) {
        count(&link->meter, MAVSEC_DROPPED_STALE, 1);
        return;
    }
    if (!delivery_admit(&bond->delivery, frame, &is, label.number)) {
        count(&link->meter, MAVSEC_DROPPED_OVERTAKEN, 1);
        return;
    }
    count(&link->meter, MAVSEC_RECEIVED_FRAMES, 1);
    count(&link->meter, MAVSEC_RECEIVED_FRAME_BYTES, size);
    answers_note(&bond->answers.heard, frame, &is, label.number, link->now);
    transfers_heard(&s->queue, frame, &is);
    if (is.kind == COMMAND || is.kind == REQUEST) s->held_until = link->now + us(link->medium.turns.time.hold);
    s->delivered = label.number;
    link->host.deliver(link->host.context, frame, size);
}

static bool read_item(mavsec_link *link, tray *t, reader *in, bool in_stream) {
    uint8_t kind = (uint8_t)take(in, 1);
    switch (kind) {
    case ITEM_BLOCK:
        return in_stream && read_block(link, t, in);
    case ITEM_KEEP:
        t->kept_as = (uint8_t)take(in, 1);
        t->kept = (uint8_t)take(in, 1);
        return in_stream;
    case ITEM_REPORT:
        read_report(link, in);
        return true;
    case ITEM_MESSAGE:
        return in_stream && read_message(link, in);
    default:
        return kind >= NO_REFERENCE ? read_frame(link, t, kind, in) : kind >= ITEM_ANSWER && read_answer(t, kind, in);
    }
}

bool read_items(mavsec_link *link, const uint8_t *bytes, size_t size, bool in_stream) {
    tray *t = &link->tray;
    t->size = t->count = t->answer_count = t->kept_as = 0;
    for (reader in = {bytes, size, false}; in.left;) {
        if (read_item(link, t, &in, in_stream) && !in.failed && !(t->count && link->session.update_only)) continue;
        count(&link->meter, MAVSEC_REFUSED_NONSENSE, 1);
        return false;
    }
    for (size_t i = 0, at = 0; i < t->count; i++, at += size) {
        size = mavlink_claimed_size(t->frames + at);
        if (t->kept_as && i == t->kept)
            reference_keep(&link->session.their_references, t->kept_as, t->frames + at, t->label[i]);
        deliver(link, t, t->frames + at, size, t->label[i]);
    }
    return true;
}
