/* The pool holds each stream's last payload, its fields' channels and its costs of guessing, end to end. When it is
 * full, the stream unused for longest loses its part, and starts again. */
#include <string.h>

#include "prior.h"
#include "steps.h"

static uint8_t *payload_of(const model *m, const stream *s) { return (uint8_t *)(m->pool + s->at); }

void mvc_release_payload(model *m, stream *s) {
    memmove(m->pool + s->at, m->pool + s->at + s->units, (size_t)(m->pool_used - s->at - s->units) * sizeof *m->pool);
    for (stream *other = m->streams; other < m->streams + m->stream_count; other++)
        if (other->at > s->at) other->at = (uint16_t)(other->at - s->units);
    m->pool_used -= s->units;
    s->at = s->room = s->units = 0;
}

static void shed_oldest(model *m) {
    stream *oldest = NULL;
    for (stream *s = m->streams; s < m->streams + m->stream_count; s++)
        if (s->units && (!oldest || m->tick - s->tick > m->tick - oldest->tick)) oldest = s;
    mvc_release_payload(m, oldest);
    oldest->frames = 0;
}

/* That of the message's latest stream, or else the prior's. */
static void likely_payload(uint8_t payload[PAYLOAD_ROOM], const model *m, const stream *s) {
    const stream *sibling = mvc_latest_stream(m, s->id);
    if (sibling) {
        memcpy(payload, payload_of(m, sibling), sibling->room);
        return;
    }
    for (const field_prior *f = prior_from(s->id << 8); prior_holds(f) && f->place >> 8 == s->id; f++)
        store(payload + (f->place & 255), 4, f->likely);
}

void mvc_hold_payload(coding *now) {
    model *m = now->model;
    stream *s = now->stream;
    int words = (greater(s->shape.size - s->defined_size, 0) + 3) / 4, room = s->defined_size + 4 * words;
    if (room > s->room) {
        uint8_t payload[PAYLOAD_ROOM] = {0};
        if (s->room)
            memcpy(payload, payload_of(m, s), s->room);
        else
            likely_payload(payload, m, s);
        mvc_release_payload(m, s);
        int units = room + WORD_READINGS * words;
        while (m->pool_used + units > m->size->pool) shed_oldest(m);
        s->at = (uint16_t)m->pool_used;
        s->room = (uint16_t)room;
        s->units = (uint16_t)units;
        m->pool_used += units;
        memset(payload_of(m, s), 0, (size_t)units * sizeof *m->pool);
        memcpy(payload_of(m, s), payload, s->room);
    }
    now->old = payload_of(m, s);
    now->slots = now->old + s->room;
    now->word_costs = m->pool + s->at + s->room;
}
