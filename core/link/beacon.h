/* The newest heartbeat, position and steering, and open commands and answers, sealed alone and coded against nothing.
 * They keep these fresh while the stream waits for repair. */
#ifndef LINK_BEACON_H
#define LINK_BEACON_H

#include "items.h"
#include "outlook.h"

#define MAX_BEACON_FRAMES 6

/* The last few beacons, until acks say what became of them. */
typedef struct {
    struct {
        uint32_t unit, count, numbers[MAX_BEACON_FRAMES];
    } recent[16];
    uint32_t count;
    uint32_t nonce;
    bool phase;
    usec allowed_at; /* while the stream wants the air too */
} beacons;

/* The time within which beacons try to deliver such a frame, or 0 if they do not carry it. */
float beacon_horizon(const meaning *is);

/* When a beacon is next due. */
usec beacon_due(const mavsec_link *link, const outlook *o);

/* Has one sealed. The first frame that is due goes, with all that it may not overtake, if they fit in `most` bytes;
 * others join it up to `size`. */
void beacon_write(mavsec_link *link, const outlook *o, size_t size, size_t most);

/* Gives the sealed beacon to the unit. False if there is none. */
bool beacon_take(unit *u, mavsec_link *link, size_t most);

void beacon_acked(mavsec_link *link, uint32_t highest, uint8_t came);

#endif
