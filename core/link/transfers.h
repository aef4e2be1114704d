/* What the queue must know of parameters, files, logs and RTK corrections. */
#ifndef LINK_TRANSFERS_H
#define LINK_TRANSFERS_H

#include "queue.h"

/* A frame of the peer's has been delivered. It may ask for a parameter, or cancel what waits. */
void transfers_heard(queue *q, const uint8_t *frame, const meaning *is);

/* Whether this is a PARAM_VALUE that a station waits for, rather than one of a list. If so, the older values that it
 * overtakes are dropped. */
bool transfers_answers(queue *q, const uint8_t *frame, const meaning *is);

/* An RTCM message comes in up to four fragments, and is useless without one of them, or a few seconds late. So when
 * there are too many, whole messages are dropped, those of the older epoch first, but never the base's position. */
void corrections_added(queue *q, usec at);
bool corrections_wanted(queue *q, const entry *e, usec now);
void corrections_taken(queue *q, const entry *e);

#endif
