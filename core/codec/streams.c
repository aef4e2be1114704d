/* The tables of streams and senders. When one is full, the entry unused for longest makes room. */
#include <string.h>

#include "steps.h"

static bool same_message(const stream *s, uint32_t id, uint8_t system, uint8_t component) {
    return s->id == id && s->system == system && s->component == component;
}

stream *mvc_find_stream(model *m, const frame *f) {
    const layout *message = mvc_layout(f->id);
    for (stream *s = m->streams; s < m->streams + m->stream_count; s++)
        if (same_message(s, f->id, f->system, f->component) &&
            !memcmp(s->payload + message->instance_offset, f->payload + message->instance_offset,
                    message->instance_size))
            return s;
    return NULL;
}

static uint32_t code_name_byte(model *m, int part, uint32_t above, uint32_t before, uint32_t byte) {
    question q;
    pose(&q, ASK_IDENTITY, part, 8);
    given(&q, hash((uint32_t)part, above));
    given(&q, hash3((uint32_t)part, above, before));
    return mvc_ask_symbol(&m->mix, &q, 8, byte & 255);
}

/* The most recent stream of a message, from any sender, or NULL. */
static const stream *latest_of(const model *m, uint32_t id) {
    const stream *latest = NULL;
    for (const stream *s = m->streams; s < m->streams + m->stream_count; s++)
        if (s->id == id && (!latest || m->tick - s->tick < m->tick - latest->tick)) latest = s;
    return latest;
}

static stream *make_room(model *m) {
    if (m->stream_count < STREAMS) return &m->streams[m->stream_count++];
    stream *oldest = m->streams;
    for (stream *s = m->streams; s < m->streams + STREAMS; s++)
        if (m->tick - s->tick > m->tick - oldest->tick) oldest = s;
    return oldest;
}

stream *mvc_code_new_stream(model *m, const frame *f) {
    const stream *previous = &m->streams[m->trail & 255];
    stream fresh = {
        .tick = m->tick, .shape = previous->shape, .system = previous->system, .component = previous->component};
    if (mvc_ask_flag(&m->mix, ASK_NEW_SENDER, 0, 0, 0, -1,
                     f->system != fresh.system || f->component != fresh.component)) {
        fresh.system = (uint8_t)code_name_byte(m, 0, 0, previous->system, f->system);
        fresh.component = (uint8_t)code_name_byte(m, 1, fresh.system, previous->component, f->component);
    }
    for (int i = 2; i >= 0; i--)
        fresh.id = fresh.id << 8 | code_name_byte(m, 2 + i, fresh.id, previous->id, f->id >> 8 * i);

    const layout *message = mvc_layout(fresh.id);
    fresh.key = hash3(fresh.id, (uint32_t)fresh.system << 8 | fresh.component, m->tick);
    fresh.field_count = (uint8_t)mvc_layout_fields(fresh.fields, message);
    for (int i = 0; i < fresh.field_count; i++)
        fresh.defined_size = (uint8_t)(fresh.defined_size + fresh.fields[i].size);
    fresh.seed = message->seed;
    fresh.shape.size = fresh.defined_size;
    const stream *sibling = latest_of(m, fresh.id);
    if (sibling) {
        fresh.seed = sibling->seed;
        fresh.shape = sibling->shape;
        memcpy(fresh.payload, sibling->payload, PAYLOAD_ROOM);
    }
    stream *s = make_room(m);
    *s = fresh;
    return s;
}

sender *mvc_find_sender(model *m, const stream *s) {
    sender *spare = m->senders;
    for (sender *from = m->senders; from < m->senders + m->sender_count; from++) {
        if (from->system == s->system && from->component == s->component) return from;
        if (m->tick - from->tick > m->tick - spare->tick) spare = from;
    }
    if (m->sender_count < SENDERS) spare = &m->senders[m->sender_count++];
    *spare = (sender){.system = s->system, .component = s->component};
    return spare;
}
