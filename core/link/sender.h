/* What the next unit holds, and when it goes: a function of the window, the outlook and the budget.
 *
 * New symbols go while the peer will probably lack few. Else repairs go, and with air to spare more of them, until
 * nothing is lacking even with bad luck. Beacons take a share of the air first, and an ack rides on whatever goes. */
#ifndef LINK_SENDER_H
#define LINK_SENDER_H

#include "outlook.h"
#include "queue.h"

/* Gives up an epoch that is not worth finishing. */
void sender_watch(mavsec_link *link, const outlook *o);

usec sender_due(const mavsec_link *link, const outlook *o);

/* Sends one unit. False if it waits for a job instead. */
bool sender_send(mavsec_link *link, const outlook *o);

/* About what the frames that wait will take. */
float coded_size(const mavsec_link *link, const backlog *waiting);

/* A standby path holds its frames back while the others deliver them in time. */
bool sender_rests(const mavsec_link *link);

#endif
