/* Bytes from the radio become units, and units become acks, symbols and beacons. The order is: length, check, replay
 * window, and only then state. What fails gets a count and no reply. */
#ifndef LINK_RECEIVER_H
#define LINK_RECEIVER_H

#include "flight.h"

typedef struct {
    uint32_t highest, came; /* a bit for that unit, and for each before it */
    uint32_t end;           /* of the new symbols in that unit, or 0 */
    uint8_t count;
    bool sharded;
    bool unasked; /* something has come that wants an ack, but not one of its own */
    usec highest_at, heard_at, elicited_at, acked_at;
    usec ack_due; /* since when an ack is owed, or NEVER */
    tally tally;
    float usual_size;
} arrivals;

/* Takes up a beacon that has been opened late. */
void receiver_opened(mavsec_link *link);

#endif
