/* What is sealed, in a record or in a beacon: a run of items.
 *
 *     block     01 | a block of the codec, to the end        its labels step each frame's number and stamp
 *     keep      02 | ...                                     and a frame alone, from 80 on, are in reference.h
 *     report    03 | the clock's times | load in percent | whether the receiver has a twin
 *     message   04 | serial:16 | size:8 | subject | part
 *     answer    40 + the request's bits 8 to 13 | its low 8 bits | the low 8 bits of the frame that answers it
 */
#ifndef LINK_ITEMS_H
#define LINK_ITEMS_H

#include "mavsec_codec.h"
#include "pool.h"
#include "reference.h"

enum { ITEM_BLOCK = 1, ITEM_KEEP, ITEM_REPORT, ITEM_MESSAGE, ITEM_ANSWER = 0x40 };
typedef enum { MANAGEMENT_PART, MANAGEMENT_END, REKEY } subject;

#define ANSWER_ITEM_SIZE 3u

/* Frames are held back until all of their record has been read and checked. */
typedef struct {
    uint8_t frames[MAX_PLAIN + MAX_FRAME];
    labels label[MVC_MAX_FRAMES + 1];
    struct {
        uint8_t frame;
        uint16_t request;
    } answers[MAX_ANSWERS];
    size_t size, count, answer_count;
    uint8_t kept, kept_as; /* which frame becomes a reference, and its name or 0 */
} tray;

/* Messages between the gateways cross in parts, which are numbered since an epoch may carry one again. */
typedef struct {
    uint16_t next_out, next_in;
    uint8_t partial[MAVSEC_MAX_MESSAGE];
    size_t size;
} messages;

labels labels_of(const mavsec_link *link, const entry *e);
uint8_t *put_answer_item(uint8_t *out, const entry *e);
uint8_t *put_frame_item(uint8_t *out, const mavsec_link *link, const entry *e, const entry *before);
uint8_t *put_report_item(uint8_t *out, mavsec_link *link);
uint8_t *put_message_item(uint8_t *out, const mavsec_link *link, const entry *e);

/* False if there is no room. */
bool messages_add(mavsec_link *link, subject about, const uint8_t *bytes, size_t size);

/* Acts on authentic items, and delivers their frames. False if they break the rules; no frame is delivered then. */
bool read_items(mavsec_link *link, const uint8_t *bytes, size_t size, bool in_stream);

#endif
