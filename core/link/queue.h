/* Which frame goes next, and which never does.
 *
 * What must keep its sender's order waits in a lane of that sender's. Lanes that hold anything urgent go first, by
 * turns. The rest share what is left equally, and otherwise keep the order of arrival, which compresses best. A frame
 * that has been coded stays until the peer has it, so that a new epoch or a beacon can carry it again. */
#ifndef LINK_QUEUE_H
#define LINK_QUEUE_H

#include "bond.h"
#include "meter.h"
#include "pool.h"

#define SENDER_LANES 13 /* senders whose ids hash alike share one */

typedef enum {
    LANE_HEARTBEAT = SENDER_LANES,
    LANE_FRESH, /* position and attitude */
    LANE_STATE,
    LANE_OTHER,
    LANE_EVENT,
    LANE_CORRECTION,
    LANE_PARAMETER,
    LANE_FILE,
    LANE_BULK,
    LANES,
    LIST_MESSAGES = LANES,
    LIST_FLIGHT, /* in the present epoch's records, in their order */
    LIST_PARKED, /* parts of a transfer that went in an epoch of which no word came */
    LIST_LENT,   /* those that another path carries */
    LISTS
} list_name;

/* RTK corrections come in epochs. One ends where its messages say so, or else at a pause. */
typedef struct {
    usec began_at, last_at;
    uint32_t newest, begun, skipped;
    enum { EPOCH_UNSAID, EPOCH_OPEN, EPOCH_CLOSED } stage;
} corrections;

/* What the streams of state have lately cost. Of two that hash alike, each makes the other's cost forgotten. */
typedef struct {
    struct {
        usec at; /* when it was last coded */
        uint64_t stream;
        float bits;
    } of[61];
    float usual;       /* of a frame's stream, once the frame is coded */
    usec scarce_until; /* state has had to be thinned */
} spending;

typedef struct {
    pool pool;
    meter *meter;
    mavsec_bond *bond;
    list lists[LISTS];
    uint32_t waiting;    /* a bit for each lane that holds anything */
    float served[LANES]; /* coded bytes, beyond the lane that has had least */
    uint8_t urgent_turn;
    bool awaited; /* as in the backlog */
    bool behind;  /* the last record left a long queue */
    usec other_empty_at;
    usec listed_at;   /* when the last signed parameter came */
    usec shown_at[2]; /* when the attitude and the position were last coded */
    struct {
        uint32_t digest;
        usec at;
    } last_request; /* until the peer says anything that may answer it */
    spending spending;
    corrections corrections;
    uint32_t asked[8]; /* the parameters that the peer waits for */
    uint8_t asked_count;
} queue;

/* How much of what waits is about to be coded. */
typedef enum { TAKE_URGENT, TAKE_SOME, TAKE_ALL } appetite;

void queue_start(queue *q, void *memory, const mavsec_settings *settings, meter *m, mavsec_bond *bond);

static inline entry *queue_first(const queue *q, size_t name) { return entry_at(&q->pool, q->lists[name].first); }
static inline entry *queue_last(const queue *q, size_t name) { return entry_at(&q->pool, q->lists[name].last); }
static inline entry *queue_after(const queue *q, const entry *e) { return entry_at(&q->pool, e->next); }
static inline entry *queue_before(const queue *q, const entry *e) { return entry_at(&q->pool, e->previous); }

/* Returns the entry, or NULL if the frame was merged or refused. */
entry *queue_add(queue *q, const uint8_t *frame, size_t size, meaning is, uint32_t number, usec at);

/* What waits in the lanes. `oldest` is NEVER if nothing does. */
typedef struct {
    usec oldest;
    uint32_t frames, bytes;
    bool urgent, steers, awaited; /* the last: a command, a request or an answer, for which someone waits */
} backlog;
backlog queue_backlog(const queue *q);

/* Drops what is needless at the front of each lane, and takes back what other paths have failed to deliver. */
void queue_tidy(queue *q, usec now);

/* The next frame, which stays in its lane until it is given to queue_coded. */
entry *queue_next(queue *q, appetite wanted, usec now);
void queue_coded(queue *q, entry *e, uint32_t bits, usec now);

/* The record that took the last frames ends here. */
void queue_sealed(queue *q, uint32_t end, usec now);

/* The peer has read the stream up to there. */
void queue_acknowledge(queue *q, uint32_t position);

/* An epoch is given up. What it did not deliver waits again; if `blind`, only what is urgent, and the last events. */
void queue_recall(queue *q, bool blind);
void queue_unpark(queue *q);

void queue_drop(queue *q, entry *e, mavsec_counter cause);

#endif
