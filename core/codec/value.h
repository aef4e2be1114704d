/* Codes the new value of a field that has changed, against its channel's forecast. */
#ifndef MVC_VALUE_H
#define MVC_VALUE_H

#include "channel.h"
#include "mixer.h"

/* One number on its way through the coder. */
typedef struct {
    mixer *mix;
    channel *channel;
    forecast made;
    int stir;
    uint64_t bits; /* as in the payload */
    int64_t value; /* the same in fixed point */
} number;

/* Each returns the bits. `last_known` says that the field's last value was one that the channel saw. */
uint64_t mvc_code_integer(number *n, bool last_known);
uint64_t mvc_code_float(number *n, uint64_t before);

#endif
