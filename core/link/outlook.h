/* How the channel stands at one moment, and the form of unit that suits it. */
#ifndef LINK_OUTLOOK_H
#define LINK_OUTLOOK_H

#include "medium.h"
#include "unit.h"

typedef struct {
    float timeout; /* by when an ack should be here */
    bool late;     /* one is not */
    bool overdue;  /* none at all has come for twice that */
    bool blind;    /* or for so long that the peer may lack anything */
    contact contact;
    float arrival;     /* the share of units that come, as far as is known */
    float beacon_loss; /* the share of them that beacons allow to be lost */
    float lag;         /* by which the stream is behind, beyond a round trip and STATE_WAIT */
    float rate;        /* line bytes a second */
    float full_rate;   /* the same, with what is lent to the peer */
    float goodput;     /* stream bytes a second that reach the peer */
    float shard_loss;  /* 0 unless units go as shards */
    float deviations;  /* of their parity */
    bool light;        /* so little is lost that the stream will soon have repaired it */
    bool lavish;       /* some of the rate is left for redundancy */
    bool alone;
    size_t unit_size; /* that carries most */
} outlook;

outlook outlook_of(const mavsec_link *link);

/* The longest unit that fits so many bytes of the line, and how one of this size goes there. */
size_t outlook_fitting(const mavsec_link *link, const outlook *o, size_t line_bytes);
form outlook_form(const mavsec_link *link, const outlook *o, size_t size, size_t line_bytes);

/* Whether shards that were lost so come in runs, against which their parity does less than whole units and repairs.
 * Parity saves time and costs air, so that holds the sooner, the higher their sender's `load` is. */
bool is_bursty(const collector *c, const mavsec_radio *radio, float load);

/* Takes what an ack says of the loss of packets. */
void outlook_learn(mavsec_link *link, const ack *a);

losses inbound_losses(const mavsec_link *link);
losses outbound_losses(const mavsec_link *link);

#endif
