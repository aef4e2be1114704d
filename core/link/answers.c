#include "answers.h"

#define MISSION 0x10000u
#define ANSWERED_WITHIN 500000 /* microseconds; an older request was ignored */

/* What an answer can be about: a system, and a command's number or the mission. 0 for a frame that asks nothing. */
static uint32_t topic_asked(const uint8_t *frame, uint32_t id) {
    switch (id) {
    case 75: /* COMMAND_INT */
    case 76: /* COMMAND_LONG */
        return field(frame, 30, 1) << 24 | field(frame, 28, 2);
    case 11: /* SET_MODE, which ArduPilot acknowledges under its id */
        return field(frame, 4, 1) << 24 | id;
    case 38: /* MISSION_WRITE_PARTIAL_LIST */
        return field(frame, 4, 1) << 24 | MISSION;
    case 44: /* MISSION_COUNT */
        return field(frame, 2, 1) << 24 | MISSION;
    case 43: /* MISSION_REQUEST_LIST */
    case 45: /* MISSION_CLEAR_ALL */
        return field(frame, 0, 1) << 24 | MISSION;
    default:
        return 0;
    }
}

static size_t kept(const requests *r) { return fewer(r->count, COUNT(r->recent)); }
static size_t place(const requests *r, size_t back) { return (r->count - 1 - back) % COUNT(r->recent); }

void answers_note(requests *into, const uint8_t *frame, const meaning *is, uint32_t number, usec now) {
    uint32_t topic = topic_asked(frame, is->id);
    if (!topic) return;
    /* A command's retry has the same parameters, and may take the first one's answer. A mission begins anew. */
    uint32_t sum = topic & MISSION ? number : fnv1a(is->id, mavlink_payload(frame), fewer(mavlink_length(frame), 28));
    into->recent[into->count++ % COUNT(into->recent)] = (request){now, number, topic, sum, false};
}

uint32_t answers_request(answers *a, const uint8_t *frame, const meaning *is, bool again, usec now) {
    if (is->id != ID_COMMAND_ACK && is->id != ID_MISSION_ACK) return 0;
    if (again) return a->last_found;
    uint32_t about = is->id == ID_COMMAND_ACK ? field(frame, 0, 2) : MISSION;
    request *found = NULL; /* the oldest that waits for its answer, else the newest */
    for (size_t back = 0; back < kept(&a->heard); back++) {
        request *r = &a->heard.recent[place(&a->heard, back)];
        if (r->topic != about && r->topic != ((uint32_t)mavlink_system(frame) << 24 | about)) continue;
        if (!found || (!r->answered && now - r->at < ANSWERED_WITHIN)) found = r;
    }
    if (found) found->answered = true;
    return a->last_found = found ? found->number : 0;
}

bool answers_misleads(const answers *a, uint16_t number, float patience, usec now) {
    for (size_t back = 0; back < kept(&a->asked); back++) {
        const request *old = &a->asked.recent[place(&a->asked, back)];
        if ((old->number & REQUEST_MASK) != number) continue;
        while (back-- && secs(now - old->at) > patience) {
            const request *since = &a->asked.recent[place(&a->asked, back)];
            if (since->topic == old->topic && since->digest != old->digest) return true;
        }
        break;
    }
    return false;
}
