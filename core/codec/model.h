/* All that both ends have learned from a series of frames. All zeros is a fresh model.
 * A member named history has a bit, or a few, for each of its latest events, the newest lowest. */
#ifndef MVC_MODEL_H
#define MVC_MODEL_H

#include "channel.h"
#include "mavsec_codec.h"
#include "mixer.h"
#include "rotation.h"

#define STREAMS 192
#define SENDERS 32
#define RECENT 16
#define ORDERS 3
#define SUCCESSOR_BITS 12
#define WORDS 64
#define WORD_READINGS 4
#define TEXT_MEMORY 16384
#define TEXT_INDEX_BITS 12

/* What seldom changes about a stream's frames, beside the payload. */
typedef struct {
    uint8_t v2, incompatible, compatible, link;
    uint8_t trimmed; /* whether a frame drops the payload's trailing zeros */
    uint8_t size;    /* of the payload before that */
} shape;

/* The frames of one message, and one instance of it, from one sender. */
typedef struct {
    uint32_t key; /* a hash of what names it, and a context */
    uint32_t id, frames;
    uint32_t tick, gap, usual_gap; /* of its last frame, between its last two, and the mean of those in 1/16 */
    int64_t clock, period;         /* the same by its sender's clock */
    uint8_t leader;                /* the stream that came before its last frame */
    uint8_t sender, system, component, seed;
    uint8_t sequence, sequence_step, sequence_lead, sequence_history;
    uint8_t repeat_history, wake_history;
    shape shape;
    uint8_t payload[PAYLOAD_ROOM];
    uint8_t field_count, defined_size;
    field fields[MAX_PAYLOAD];
    uint16_t channel[MAX_PAYLOAD];            /* by offset */
    uint16_t word_cost[WORDS][WORD_READINGS]; /* past the defined fields: what each way to read a word would cost */
} stream;

typedef struct {
    uint32_t time; /* milliseconds */
    quaternion rotation;
    int64_t rate[3];
} attitude;

typedef struct {
    uint8_t system, component;
    uint8_t last_stream, sequence_history;
    uint8_t skipped; /* the model's, at its last frame */
    uint32_t tick;
    uint32_t sequence, left_off; /* counted on past 255: the last one, and the one before the last jump */
    uint32_t taken[256];         /* by its low byte, the last such number that was used */
    int64_t clock;               /* microseconds */
    attitude attitude;
    uint64_t signed_at;
    uint16_t signed_channel;
} sender;

typedef struct {
    uint8_t bytes[MAX_FRAME];
    uint16_t size;
    uint8_t stream;
    bool awaited; /* its stream's frames come twice, and this one has not yet */
} recent_frame;

typedef struct {
    uint8_t bytes[TEXT_MEMORY];
    uint16_t index[1 << TEXT_INDEX_BITS]; /* by a hash of some bytes, where they were last followed */
    uint16_t at;
} text_memory;

typedef struct {
    uint32_t last; /* that was not zero */
    uint8_t history;
} label_history;

typedef struct {
    mixer mix;
    uint32_t tick; /* counts the frames that were no repeats */

    int stream_count, sender_count;
    stream streams[STREAMS];
    sender senders[SENDERS];
    uint64_t trail; /* the latest streams' numbers, a byte each */
    uint8_t successor[ORDERS][1 << SUCCESSOR_BITS];
    uint8_t order_history, new_history;

    recent_frame recent[RECENT];
    uint8_t repeat_history;

    label_history labels[2];
    uint8_t skipped; /* the sum of the labels' numbers */

    channels channels;
    text_memory text;
} model;

/* Codes a whole frame, which a decoder receives in `bytes`. Returns its size. */
size_t mvc_code_frame(model *m, uint8_t bytes[MAX_FRAME], size_t size, mvc_label *label);

#endif
