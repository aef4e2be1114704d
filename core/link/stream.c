#include "link.h"

#define REPORT_ITEM_SIZE (3 + TIMES_SIZE)
#define MESSAGE_ITEM_SIZE (5 + MESSAGE_PART)
#define ITEMS_ROOM (REPORT_ITEM_SIZE + MESSAGE_ITEM_SIZE + MAX_ANSWERS * ANSWER_ITEM_SIZE + KEEP_ITEM_SIZE + 1)
#define LARGEST_BLOCK (MAX_RECORD - MAX_GROWTH - ITEMS_ROOM)
#define LAST_FRAME_ROOM (MAX_FRAME + MVC_MAX_LABEL + MVC_MAX_OVERHEAD)
#define IDLE_REPORTS 15          /* times as seldom */
#define MESSAGE_INTERVAL 1000000 /* a part goes this often even while frames fill the link */

/* Writing */

void stream_begin_epoch(mavsec_link *link, bool blind) {
    session *s = &link->session;
    stream_out *out = &s->writer;
    abandon(&link->sealing.job);
    queue_recall(&s->queue, blind);
    window_out_start(&out->window, link->memory.window_out, s->symbol);
    out->epoch++;
    out->codec = NULL;
    out->last = (labels){0};
    out->records = out->rank = s->flight.owed = s->references.pending = 0;
    out->crowded = false;
    out->began_at = out->moved_at = link->now;
    out->reported_at = earlier(out->reported_at, link->now - us(REPORT_INTERVAL));
}

/* The stamp only ever errs on the old side, and changes no more often than it must. */
static mvc_label step_to(stream_out *out, const entry *e, uint32_t stamp) {
    mvc_label step = {(int32_t)(e->number - out->last.number - 1), 0};
    uint32_t tolerance =
        is_urgent(&e->is) && e->is.kind != HEARTBEAT ? 1 : (uint32_t)(us(lifetime_of(&e->is) / 16) / STAMP_TICK);
    if (!is_harmless(&e->is) && stamp - out->last.stamp > tolerance) step.stamp = (int32_t)(stamp - out->last.stamp);
    out->last = (labels){e->number, out->last.stamp + (uint32_t)step.stamp};
    return step;
}

/* Returns the block's size. Items for its answers go to `*items`. */
static size_t code_frames(uint8_t *block, uint8_t **items, mavsec_link *link, size_t room, appetite wanted) {
    session *s = &link->session;
    stream_out *out = &s->writer;
    size_t frames = 0, plain = 0, answered = 0;
    for (entry *e; frames < MVC_MAX_FRAMES && plain + MAX_FRAME <= MAX_PLAIN && answered < MAX_ANSWERS &&
                   (!frames || mvc_size(out->codec) < room) && (e = queue_next(&s->queue, wanted, link->now));) {
        if (!out->codec) out->codec = mvc_start(link->memory.encoder, link->initiates ? MVC_UPLINK : MVC_DOWNLINK);
        if (!frames++) mvc_encode(out->codec, block, LARGEST_BLOCK, link->settings.compression);
        uint8_t frame[MAX_FRAME];
        pool_read(frame, &s->queue.pool, e);
        labels label = labels_of(link, e);
        int32_t cost = mvc_put(out->codec, frame, e->size, step_to(out, e, label.stamp));
        bool offers = beacon_horizon(&e->is) > 0;
        uint8_t name = offers ? reference_offer(&s->references, frame, e->is.stream, label, out->window.written) : 0;
        if (name) *items = put(put(put(*items, ITEM_KEEP, 1), name, 1), (uint32_t)frames - 1, 1);
        *items = put_answer_item(*items, e);
        answered += e->request != 0;
        plain += e->size;
        queue_coded(&s->queue, e, (uint32_t)(cost + 128) / 256, link->now);
    }
    return frames ? mvc_finish(out->codec) : 0;
}

static uint8_t *put_message(uint8_t *at, mavsec_link *link) {
    entry *e = queue_first(&link->session.queue, LIST_MESSAGES);
    if (!e) return at;
    link->session.writer.message_at = link->now;
    queue_coded(&link->session.queue, e, 0, link->now);
    return put_message_item(at, link, e);
}

void stream_write(mavsec_link *link, size_t room, appetite wanted, bool frames) {
    session *s = &link->session;
    stream_out *out = &s->writer;
    uint8_t *record = link->sealing.data, *at = record, *block = record + ITEMS_ROOM;
    room = fewer(room, LARGEST_BLOCK - LAST_FRAME_ROOM);
    if (out->must_report || link->now >= out->reported_at + us(REPORT_INTERVAL)) {
        at = put_report_item(at, link);
        out->reported_at = link->now;
        out->must_report = false;
    }
    if (link->now >= out->message_at + MESSAGE_INTERVAL) at = put_message(at, link);
    size_t size = frames ? code_frames(block, &at, link, room, wanted) : 0;
    if (size) {
        *at++ = ITEM_BLOCK;
        memmove(at, block, size);
        at += size;
    }
    /* Messages take what frames leave, in records of their own. */
    while (!size && (size_t)(at - record) < room && queue_first(&s->queue, LIST_MESSAGES)) at = put_message(at, link);
    out->written_at = link->now;
    if (at == record) return;
    if (!out->records) out->began_at = link->now;
    out->phase = s->keys.phase;
    s->keys.uses++;
    start_cipher(link, &link->sealing.job, MAVSEC_SEAL, keys_sending(&s->keys),
                 record_nonce(out->epoch, out->records++), record, (size_t)(at - record));
    stream_sealed(link);
}

void stream_sealed(mavsec_link *link) {
    mavsec_job *job = &link->sealing.job;
    session *s = &link->session;
    mavsec_job_state state = collect(job);
    if (state == MAVSEC_JOB_FAILED) stream_begin_epoch(link, false);
    if (state != MAVSEC_JOB_DONE) return;
    link->medium.sealing_time = earlier(link->now - s->writer.written_at, us(RECORD_TIME));
    uint8_t head[5], *end = put_varint(head, (uint32_t)job->size * 2 + s->writer.phase);
    window_write(&s->writer.window, head, (size_t)(end - head));
    window_write(&s->writer.window, job->data, job->size);
    queue_sealed(&s->queue, s->writer.window.written, link->now);
    count(&link->meter, MAVSEC_SENT_RECORDS, 1);
}

usec stream_upkeep_at(const mavsec_link *link) {
    const session *s = &link->session;
    if (s->writer.must_report || queue_first(&s->queue, LIST_MESSAGES)) return LONG_AGO;
    return s->writer.reported_at + us(IDLE_REPORTS * REPORT_INTERVAL);
}

/* Reading */

void stream_follow_epoch(mavsec_link *link, uint32_t epoch, uint32_t first_unit) {
    stream_in *in = &link->session.reader;
    abandon(&link->opening.job);
    memset(in, 0, sizeof *in);
    window_in_start(&in->window, link->memory.window_in, link->session.their_symbol);
    in->epoch = epoch;
    in->first_unit = first_unit;
}

static void spoil(mavsec_link *link) {
    link->session.reader.spoilt = true;
    link->session.arrivals.ack_due = link->now;
    tell(link, MAVSEC_SPOILT, NULL, 0);
}

/* False if the next record is not whole yet. */
static bool open_next(mavsec_link *link) {
    session *s = &link->session;
    window_in *window = &s->reader.window;
    uint8_t head[2];
    while (window_peek(head, window, 0, 1) && !head[0]) window->read += window->symbol - window->read % window->symbol;
    size_t there = window_peek(head, window, 0, sizeof head);
    if (!there || (there == 1 && head[0] >= 0x80)) return false;
    reader in = {head, there, false};
    uint32_t both = take_varint(&in), size = both / 2, skip = (uint32_t)(there - in.left);
    s->reader.phase = both & 1;
    if (in.failed || size < TAG || size > MAX_RECORD || !s->keys.receives[both & 1]) {
        count(&link->meter, MAVSEC_REFUSED_MALFORMED, 1);
        spoil(link);
        return false;
    }
    if (!window_peek(head, window, skip + size - 1, 1) || window_peek(link->opening.data, window, skip, size) < size)
        return false;
    s->reader.size = skip + size;
    start_cipher(link, &link->opening.job, MAVSEC_OPEN, s->keys.receiving[both & 1],
                 record_nonce(s->reader.epoch, s->reader.records++), link->opening.data, size);
    return true;
}

void stream_read(mavsec_link *link) {
    stream_in *in = &link->session.reader;
    mavsec_job *job = &link->opening.job;
    do {
        mavsec_job_state state = collect(job);
        if (state == MAVSEC_JOB_FAILED) {
            count(&link->meter, MAVSEC_REFUSED_UNAUTHENTIC, 1);
            spoil(link);
        } else if (state == MAVSEC_JOB_DONE) {
            count(&link->meter, MAVSEC_RECEIVED_RECORDS, 1);
            keys_used(link, in->phase, true);
            if (read_items(link, job->data, job->size, true))
                in->window.read += in->size;
            else
                spoil(link);
        }
    } while (!is_busy(job) && !in->spoilt && open_next(link));
}
