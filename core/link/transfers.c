#include "transfers.h"

#define NO_INDEX 0xFFFF
#define FTP_TERMINATE 1
#define FTP_RESET 2
#define FTP_BURST 15
#define RTCM_FRAGMENTED 1
#define RTCM_INDEX 6
#define RTCM_START 0xD3
#define FIRST_MSM 1070
#define LAST_MSM 1138
#define MSM_FLAGS 11
#define MORE_TO_COME 2

/* Parameters, files and logs */

static bool is_cancelled(const uint8_t *waiting, const uint8_t *asking, const meaning *by) {
    if (by->id == ID_LOG_REQUEST_END) return mavlink_id(waiting) == ID_LOG_DATA;
    uint32_t station = field(waiting, 1, 1) << 8 | field(waiting, 2, 1), opcode = field(asking, 6, 1);
    return (opcode == FTP_TERMINATE || opcode == FTP_RESET) && field(waiting, 8, 1) == FTP_BURST &&
           (!station || station == by->sender);
}

static void cancel(queue *q, const uint8_t *asking, const meaning *by) {
    bool log = by->id == ID_LOG_REQUEST_END;
    uint32_t system = field(asking, !log, 1);
    for (entry *e = queue_first(q, log ? LANE_BULK : LANE_FILE), *next; e; e = next) {
        uint8_t waiting[MAX_FRAME];
        next = queue_after(q, e);
        pool_read(waiting, &q->pool, e);
        if ((!system || system == mavlink_system(waiting)) && is_cancelled(waiting, asking, by))
            queue_drop(q, e, MAVSEC_DROPPED_CANCELLED);
    }
}

void transfers_heard(queue *q, const uint8_t *frame, const meaning *is) {
    if (is->kind == REQUEST || is->kind == ANSWER || is->kind == BULK) q->last_request.at = LONG_AGO;
    if (is->id == ID_PARAM_SET || is->id == ID_PARAM_REQUEST_READ) {
        uint32_t index = is->id == ID_PARAM_SET ? NO_INDEX : field(frame, 0, 2);
        q->asked[q->asked_count++ % COUNT(q->asked)] = index == NO_INDEX ? parameter_name(frame) : index + 1;
    } else if (is->id == ID_LOG_REQUEST_END || (is->id == ID_FTP && is->kind == REQUEST)) {
        cancel(q, frame, is);
    }
}

bool transfers_answers(queue *q, const uint8_t *frame, const meaning *is) {
    if (is->id != ID_PARAM_VALUE) return false;
    uint32_t name = parameter_name(frame), index = field(frame, 6, 2);
    size_t place = 0;
    while (place < COUNT(q->asked) && q->asked[place] != name && q->asked[place] != index + 1) place++;
    if (place < COUNT(q->asked))
        q->asked[place] = 0;
    else if (index != NO_INDEX)
        return false;
    for (entry *e = queue_first(q, LANE_PARAMETER), *next; e; e = next) {
        uint8_t waiting[MAX_FRAME];
        next = queue_after(q, e);
        pool_read(waiting, &q->pool, e);
        if (e->is.sender == is->sender && parameter_name(waiting) == name) queue_drop(q, e, MAVSEC_DROPPED_REPLACED);
    }
    return true;
}

/* Corrections */

/* The number of the RTCM message that begins in this frame, or 0. */
static uint32_t rtcm_number(const uint8_t *frame) {
    uint32_t flags = field(frame, 0, 1);
    bool begins = !(flags & RTCM_FRAGMENTED && flags & RTCM_INDEX) && field(frame, 2, 1) == RTCM_START;
    return begins && mavlink_id(frame) == ID_RTCM ? field(frame, 5, 1) << 4 | field(frame, 6, 1) >> 4 : 0;
}

int32_t corrections_added(corrections *c, const uint8_t *frame, usec at) {
    uint32_t number = rtcm_number(frame);
    bool observes = number > FIRST_MSM && number < LAST_MSM;
    bool paused = secs(at - c->last_at) > (c->stage == EPOCH_OPEN ? BURST_PATIENCE : RETRY_GAP);
    if (paused || (observes && c->stage == EPOCH_CLOSED) || (number && secs(at - c->began_at) > BURST_PATIENCE)) {
        c->newest = (c->newest + 1) & INT32_MAX;
        c->began_at = at;
        c->stage = EPOCH_UNSAID;
    }
    if (observes) c->stage = field(frame, MSM_FLAGS, 1) & MORE_TO_COME ? EPOCH_OPEN : EPOCH_CLOSED;
    c->last_at = at;
    return (int32_t)c->newest;
}

bool corrections_wanted(queue *q, const entry *e, usec now) {
    corrections *c = &q->corrections;
    uint32_t epoch = (uint32_t)e->moved;
    if (epoch != c->begun && epoch != c->newest && secs(now - e->at) > BURST_PATIENCE - RETRY_GAP) c->skipped = epoch;
    if (epoch != c->skipped) return true;
    uint8_t frame[MAX_FRAME];
    pool_read(frame, &q->pool, e);
    return rtcm_number(frame) == 1005 || rtcm_number(frame) == 1006;
}
