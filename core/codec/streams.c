/* The tables of streams and senders. When one is full, the entry unused for longest makes room. */
#include "steps.h"

enum { NAME_SYSTEM, NAME_COMPONENT, NAME_HIGH_ID, NAME_LOW_ID };

uint32_t mvc_instance(const layout *message, const uint8_t payload[PAYLOAD_ROOM]) {
    uint32_t instance = 0;
    for (int i = 0; i < message->instance_size; i++) instance = hash(instance, payload[message->instance_offset + i]);
    return instance;
}

bool mvc_belongs(const frame *f, const stream *s) {
    return s->id == f->id && s->system == f->system && s->component == f->component &&
           s->instance == mvc_instance(s->layout, f->payload);
}

stream *mvc_find_stream(model *m, const frame *f) {
    for (stream *s = m->streams; s < m->streams + m->stream_count; s++)
        if (mvc_belongs(f, s)) return s;
    return NULL;
}

const stream *mvc_latest_stream(const model *m, uint32_t id) {
    const stream *latest = NULL;
    for (const stream *s = m->streams; s < m->streams + m->stream_count; s++)
        if (s->id == id && s->room && (!latest || m->tick - s->tick < m->tick - latest->tick)) latest = s;
    return latest;
}

static uint32_t code_name_byte(model *m, int part, uint32_t above, uint32_t before, uint32_t byte) {
    question q;
    pose(&q, ASK_IDENTITY, part);
    given(&q, hash((uint32_t)part, above));
    given(&q, hash3((uint32_t)part, above, before));
    return mvc_ask_symbol(&m->mix, &q, 8, byte & 255);
}

static uint32_t code_id(model *m, uint32_t before, uint32_t id) {
    uint32_t high = 0;
    if (mvc_ask_flag(&m->mix, ASK_NEW, NEW_LONG_ID, before, 0, id > 255)) {
        high = code_name_byte(m, NAME_HIGH_ID, UINT32_MAX, before, id >> 16);
        high = high << 8 | code_name_byte(m, NAME_HIGH_ID, high, before, id >> 8);
    }
    return high << 8 | code_name_byte(m, NAME_LOW_ID, high, before, id);
}

static stream *make_room(model *m) {
    if (m->stream_count < m->size->streams) return &m->streams[m->stream_count++];
    stream *oldest = m->streams;
    for (stream *s = m->streams; s < m->streams + m->stream_count; s++)
        if (m->tick - s->tick > m->tick - oldest->tick) oldest = s;
    mvc_release_payload(m, oldest);
    return oldest;
}

stream *mvc_code_new_stream(model *m, const frame *f) {
    const stream *previous = previous_stream(m, 0);
    stream fresh = {
        .tick = m->tick, .shape = previous->shape, .system = previous->system, .component = previous->component};
    if (!m->stream_count) fresh.shape.v2 = fresh.shape.trimmed = true;
    if (mvc_ask_flag(&m->mix, ASK_NEW, NEW_SENDER, previous->component, (uint32_t)lesser(m->sender_count, 2),
                     f->system != fresh.system || f->component != fresh.component)) {
        fresh.system = (uint8_t)code_name_byte(m, NAME_SYSTEM, 0, previous->system, f->system);
        fresh.component = (uint8_t)code_name_byte(m, NAME_COMPONENT, fresh.system, previous->component, f->component);
    }
    fresh.id = code_id(m, previous->id, f->id);
    fresh.layout = mvc_layout(fresh.id);
    fresh.seed = fresh.layout->seed;
    fresh.defined_size = fresh.layout->size;
    /* MAVLink 1 has no extensions. */
    fresh.shape.size = fresh.shape.v2 ? fresh.layout->longest : fresh.layout->shortest;
    const stream *sibling = mvc_latest_stream(m, fresh.id);
    fresh.key = hash(fresh.id, sibling ? m->tick : 0);
    if (sibling) {
        fresh.seed = sibling->seed;
        fresh.shape = sibling->shape;
    }
    stream *s = make_room(m);
    *s = fresh;
    return s;
}

static bool sends(const sender *from, const stream *s) {
    return from->system == s->system && from->component == s->component;
}

sender *mvc_find_sender(model *m, const stream *s) {
    sender *spare = m->senders;
    for (sender *from = m->senders; from < m->senders + m->sender_count; from++) {
        if (sends(from, s)) return from;
        if (m->tick - from->tick > m->tick - spare->tick) spare = from;
    }
    if (m->sender_count < m->size->senders) spare = &m->senders[m->sender_count++];
    *spare = (sender){.system = s->system, .component = s->component};
    return spare;
}
