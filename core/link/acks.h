/* When an ack goes and what it says, and what the sender does with one. */
#ifndef LINK_ACKS_H
#define LINK_ACKS_H

#include "outlook.h"

/* For how long one waits for more to acknowledge. */
float ack_delay(const mavsec_link *link, const outlook *o);

/* Gives the unit an ack, if one is owed. */
void ack_add(unit *u, mavsec_link *link, const outlook *o);

/* `settled` is a time before which all that we sent has had its chance. */
void ack_take(mavsec_link *link, const ack *a, usec settled);

#endif
