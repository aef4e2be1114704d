/* Frames, coded and sealed in records, in order. An epoch lasts while the peer keeps up. When it does not, the sender
 * gives up the backlog and begins another, with a fresh codec, which needs nothing that was lost.
 *
 *     stream    records, and zeros up to the end of a symbol wherever the sender had no more
 *     record    varint(size * 2 + the keys' phase) | sealed items
 */
#ifndef LINK_STREAM_H
#define LINK_STREAM_H

#include "items.h"
#include "queue.h"
#include "window.h"

typedef struct {
    window_out window;
    mvc_codec *codec; /* NULL until the epoch has a frame */
    labels last;
    uint32_t epoch, records, rank;
    usec began_at, moved_at; /* the latter: when the peer last got further, or had all */
    usec written_at, reported_at, message_at;
    bool must_report, crowded, phase;
} stream_out;

typedef struct {
    window_in window;
    mvc_codec *codec;
    labels last;
    uint32_t epoch, records, first_unit;
    uint32_t size; /* of the record that is being opened */
    bool spoilt, phase;
} stream_in;

void stream_begin_epoch(mavsec_link *link, bool blind);

/* Codes what waits into a record of about `room` bytes, and has it sealed. Frames are coded at the last moment, so
 * that priority acts in the queue. */
void stream_write(mavsec_link *link, size_t room, appetite wanted, bool frames);
void stream_sealed(mavsec_link *link);

/* When there is a report or a message to write, with no frame. */
usec stream_upkeep_at(const mavsec_link *link);

void stream_follow_epoch(mavsec_link *link, uint32_t epoch, uint32_t first_unit);

/* Reads the records that are whole. */
void stream_read(mavsec_link *link);

#endif
