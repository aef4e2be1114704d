/* The frozen message definitions: where each field lies, and how a message must be treated. */
#ifndef MVC_LAYOUT_H
#define MVC_LAYOUT_H

#include "frame.h"

#define QUANTITIES 26

typedef enum {
    UNSIGNED,
    SIGNED,
    FLOAT,
    MILLISECONDS, /* unsigned times */
    MICROSECONDS,
    TEXT,
    BYTES,
    SETTING, /* a parameter's value, which its name predicts */
} field_kind;

typedef struct {
    uint8_t offset, size, kind;
    bool ends_quaternion;
    uint8_t quantity, unit; /* from 1, or 0 if other messages do not report it; see quantity.c */
} field;

typedef enum {
    ORDINARY,
    SECRET,    /* holds key material */
    OUTSIDER,  /* holds what someone outside the link chose */
    PARAMETER, /* secret if its name says so, else ordinary */
    RELAYED,   /* an outsider's if it has an instance that is not all zeros, else ordinary */
} handling;

typedef struct {
    uint32_t id;
    uint8_t seed;
    uint8_t shortest, longest; /* payload, without and with its extensions */
    uint8_t handling;
    uint8_t instance_offset, instance_size; /* the bytes that tell one stream of this message from another */
    uint8_t size;                           /* of its fields, which may be fewer than the message has */
    const char *fields;
} layout;

/* An unknown id has an ordinary layout with no fields. */
const layout *mvc_layout(uint32_t id);

/* Lists the fields in coding order, and returns their number. */
int mvc_layout_fields(field fields[MAX_PAYLOAD], const layout *message);

/* ORDINARY, SECRET or OUTSIDER. */
handling mvc_handling(const uint8_t *whole);

#endif
