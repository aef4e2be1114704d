/* What a MAVLink frame means to the link: how urgent it is, what makes it needless, and how old it may get. */
#ifndef LINK_CATALOGUE_H
#define LINK_CATALOGUE_H

#include "../mavlink/header.h"
#include "base.h"

typedef enum {
    HEARTBEAT,
    /* A sender's frames of these four kinds arrive in order, or never. */
    COMMAND,
    ANSWER,
    REQUEST, /* a write, or another step of a transfer, which its sender repeats if no answer comes */
    CONTROL, /* sticks and setpoints */
    STATE,   /* a newer frame says all that an older one did */
    OTHER,
    CORRECTION,
    /* These are harmless late. */
    EVENT,
    BULK,
    MESSAGE /* no frame, but a part of a message between the gateways */
} frame_kind;

enum {
    ID_PARAM_REQUEST_READ = 20,
    ID_PARAM_VALUE = 22,
    ID_PARAM_SET = 23,
    ID_ATTITUDE = 30,
    ID_POSITION = 33,
    ID_MISSION_ACK = 47,
    ID_COMMAND_ACK = 77,
    ID_FTP = 110,
    ID_LOG_DATA = 120,
    ID_LOG_REQUEST_END = 122,
    ID_RTCM = 233,
    ID_STATUSTEXT = 253
};

typedef struct {
    uint64_t stream; /* equal for frames that say the same things, so that a newer makes an older needless; or 0 */
    uint32_t id;
    uint16_t sender;
    uint8_t kind;
    bool is_signed : 1, steers : 1;
    bool fresh : 1; /* it goes to the vehicle, or shows where that is */
} meaning;

/* `uplink` says that the frame goes from the ground to the air. */
meaning meaning_of(const uint8_t *frame, bool uplink);

/* Of frames for which this is equal, an older one is never delivered after a newer. 0 if any order will do. */
uint64_t order_of(const meaning *m, const uint8_t *frame);

float lifetime_of(const meaning *m);

/* Up to four bytes of the payload, with the zeros that MAVLink 2 cuts put back. */
uint32_t field(const uint8_t *frame, size_t at, size_t size);

/* A digest of the name in a PARAM_VALUE, PARAM_SET or PARAM_REQUEST_READ. */
uint32_t parameter_name(const uint8_t *frame);

static inline bool is_urgent(const meaning *m) { return m->kind <= CONTROL; }
static inline bool is_ordered(const meaning *m) { return m->is_signed || (m->kind != HEARTBEAT && is_urgent(m)); }
static inline bool is_harmless(const meaning *m) { return m->kind >= EVENT; }

/* Whether an autopilot's stream rates govern it. */
static inline bool is_streamed(const meaning *m) {
    return m->kind == HEARTBEAT || m->kind == STATE || m->kind == OTHER;
}

#endif
