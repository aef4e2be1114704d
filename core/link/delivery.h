/* A frame passes at most once, and never after a newer one of its order, whichever record, beacon or path carried it.
 */
#ifndef LINK_DELIVERY_H
#define LINK_DELIVERY_H

#include "catalogue.h"

#define ORDERS 256

typedef struct {
    uint8_t seen[FRAME_WINDOW / 8];
    uint64_t order[ORDERS];
    uint32_t newest[ORDERS];
    uint32_t highest;
    uint32_t forgotten; /* the newest number of any order that had to make room */
    uint16_t orders;
    bool started;
} delivery;

bool delivery_has_seen(const delivery *d, uint32_t number);

/* Takes a frame that has not been seen. False if it has been overtaken. */
bool delivery_admit(delivery *d, const uint8_t *frame, const meaning *is, uint32_t number);

#endif
