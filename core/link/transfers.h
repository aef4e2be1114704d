/* What the queue must know of parameters, files, logs and RTK corrections. */
#ifndef LINK_TRANSFERS_H
#define LINK_TRANSFERS_H

#include "queue.h"

/* A frame of the peer's has been delivered. It may ask for a parameter, or cancel what waits. */
void transfers_heard(queue *q, const uint8_t *frame, const meaning *is);

/* Whether this is a PARAM_VALUE that a station waits for, rather than one of a list. If so, the older values that it
 * overtakes are dropped. */
bool transfers_answers(queue *q, const uint8_t *frame, const meaning *is);

/* A receiver needs all of an epoch's observations. So when there are too many, an epoch that has begun to cross is
 * finished, and the newest follows it. Those between are dropped, but for the base's position. A frame's `moved` is the
 * number of its epoch, which the first of these returns. */
int32_t corrections_added(corrections *c, const uint8_t *frame, usec at);
bool corrections_wanted(queue *q, const entry *e, usec now);

#endif
