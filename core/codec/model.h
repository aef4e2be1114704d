/* All that both ends have learned from a series of frames.
 * A member named history has a bit, or a few, for each of its latest events, the newest lowest. A tick is a count of
 * the model's frames that were no repeats. */
#ifndef MVC_MODEL_H
#define MVC_MODEL_H

#include "channel.h"
#include "mavsec_codec.h"
#include "mixer.h"
#include "numbering.h"
#include "rotation.h"

#define MAX_STREAMS 128
#define RECENT 16
#define NOVELTIES 32
#define TEXT_PER_INDEX 4u
#define WORD_READINGS 4
/* A stream's part of the pool: two bytes for each of its payload's, and the costs of each word that is undefined. */
#define LARGEST_HOLDING (PAYLOAD_ROOM * (1 + WORD_READINGS / 4))

/* How many of each thing a model holds. */
typedef struct {
    uint16_t streams, senders, channels; /* MAX_STREAMS, 255 and MAX_CHANNELS at most */
    uint16_t pool;                       /* units of two bytes, LARGEST_HOLDING at least */
    uint16_t journal;                    /* a power of two */
    uint16_t successors;
    uint16_t recent; /* bytes, MAX_FRAME at least */
    uint16_t text;   /* bytes, a power of two */
    uint16_t number_pairs, text_pairs;
} capacity;

/* By direction: for the vehicle's or the station's own frames, and for outsiders'. */
extern const capacity mvc_capacities[2][2];

/* What seldom changes about a stream's frames, beside the payload. */
typedef struct {
    uint8_t v2, incompatible, compatible, link;
    uint8_t trimmed; /* whether a frame drops the payload's trailing zeros */
    uint8_t size;    /* of the payload before that */
} shape;

/* The frames of one message, and one instance of it, from one sender. */
typedef struct {
    const layout *layout;
    uint32_t key;      /* a context, which for a message's first stream depends on nothing else */
    uint32_t instance; /* a hash of the bytes that tell it from others of its message and sender */
    uint32_t id;
    uint32_t tick, usual_gap; /* of its last frame, and the mean between two in 1/16 */
    uint32_t clock;           /* the same by its sender's clock */
    int32_t period;
    uint32_t place, place_step; /* the same by the link's count */
    uint16_t frames, gap;
    uint16_t at, room, units; /* its part of the pool: where, for how long a payload, and how large */
    streak shaped, summed, asleep;
    streak followed; /* by the first stream offered */
    uint8_t leader;  /* the stream that came before its last frame */
    uint8_t sender, system, component, seed, defined_size;
    uint8_t sequence, sequence_step, sequence_lead, sequence_history;
    uint8_t repeat_history, wake_history;
    uint8_t noisy, raw_frames; /* how often in a row its bytes were noise, and for how many frames none are modelled */
    shape shape;
} stream;

typedef struct {
    uint32_t time; /* milliseconds, or 0 if there is none */
    quaternion rotation;
    int64_t rate[3];
} attitude;

typedef struct {
    int64_t clock; /* microseconds */
    uint64_t signed_at;
    attitude attitude;
    int64_t quantities[QUANTITIES]; /* in base units, or 0 */
    uint32_t tick;
    numbering sequence; /* counted on past 255 */
    uint32_t stamped;   /* its clock at the last label with a stamp */
    streak in_sequence;
    bool heard;
    uint8_t system, component, signed_slot[2];
    uint8_t last_stream, sequence_history;
    uint8_t skipped; /* the model's, at its last frame */
} sender;

typedef struct {
    uint16_t at, size; /* 0 once its bytes are overwritten */
    uint8_t stream;
    bool awaited; /* its stream's frames come twice, and this one has not yet */
} recent_frame;

typedef struct {
    recent_frame frames[RECENT];
    uint8_t *bytes;
    uint16_t at;
    streak unrepeated;
    uint8_t history;
} recent_frames;

typedef struct {
    uint8_t *bytes;
    uint16_t *index; /* by a hash of some bytes, where they were last followed */
    uint16_t at;
    uint16_t match;                /* where the text that has been most like the latest goes on, or 0 */
    uint8_t match_history, strays; /* its hits, and its misses less its hits since */
} text_memory;

typedef struct {
    uint32_t distance; /* the last that was coded */
    streak zeros;
    uint8_t bases; /* a history of which was nearest */
    uint8_t count; /* of its unusual steps, up to 2, since a link's first says nothing of the rest */
} label_history;

typedef struct {
    const capacity *size;
    mixer mix;
    uint32_t tick;

    int stream_count, sender_count, pool_used;
    stream *streams;
    sender *senders;
    uint16_t *pool;
    uint64_t trail;     /* the latest streams' numbers, a byte each */
    uint8_t *successor; /* by a hash of the trail's end, one more than the stream that followed */
    uint8_t order_history, new_history;

    label_history numbers, stamps;
    numbering places; /* of the frames, by the link's count */
    bool jumped;
    uint8_t skipped; /* the sum of the labels' numbers */

    uint8_t novelty_count;
    uint64_t novelties[NOVELTIES]; /* the latest numbers that no channel predicted */

    recent_frames recent;
    channels channels;
    text_memory text;
} model;

/* Returns the size of a model and its tables, a multiple of 8. If `memory` is given, starts one in those zeros. */
size_t mvc_model_start(void *memory, const capacity *size, range_coder *coder);

/* Codes a whole frame and its label, which a decoder receives there. Returns the frame's size. */
size_t mvc_code_frame(model *m, uint8_t bytes[MAX_FRAME], size_t size, mvc_label *label);

#endif
