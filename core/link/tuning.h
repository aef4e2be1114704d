/* Every number that trades one good against another. None is part of the format, so two ends may differ.
 * Times are seconds, sizes are bytes, and shares run from 0 to 1. */
#ifndef LINK_TUNING_H
#define LINK_TUNING_H

#define TUNE(name, value) static const float name = value

/* The queue */
TUNE(BURST_PATIENCE, 1.0f);   /* a burst may delay state this long, and then its newest frame stands for the rest */
TUNE(FRESH_PATIENCE, 0.3f);   /* the same for position and attitude, and for whatever blocks a signed command */
TUNE(CONTROL_PATIENCE, 0.2f); /* the same for sticks */
TUNE(LANE_LEAD, 64);          /* coded bytes by which a lane may get ahead, since arrival order compresses best */
TUNE(RETRY_GAP, 0.2f);        /* an equal request after this long is a retry, and a correction begins an epoch */
TUNE(KEPT_EVENTS, 24);        /* texts that are said again and again through a fade */
TUNE(STANDBY_PATIENCE, 0.8f); /* other paths have this long to deliver a frame */

/* The stream */
TUNE(LINGER, 0.05f);       /* telemetry waits this long for company, since each record pays for a tag */
TUNE(LINGER_BYTES, 180);   /* or for as long as this many bytes take to deliver */
TUNE(LINGER_SLOT, 0.7f);   /* or for this share of the wait for a time slot */
TUNE(LOSSY_LINGER, 0.15f); /* and longer by this times the loss, since a record's repairs are dearer than it is */
TUNE(RECORD_TIME, 0.3f);   /* of air for one record or unit, behind which a command may have to wait */
TUNE(LEAST_RECORD, 60);    /* however slow the link */
TUNE(REPORT_INTERVAL, 4);  /* between reports of clock and load, while frames flow */
TUNE(SILENCE, 2.5f);       /* with no ack for so long, the peer may lack anything */
TUNE(BLIND_EPOCH, 1.0f);   /* and each epoch then lasts this long */
TUNE(COLD_START, 1000);    /* about what a new epoch costs, so a smaller backlog is worth finishing */

/* The window code */
TUNE(OWED, 3);           /* new symbols go while the peer will probably lack no more than this many */
TUNE(CAUTION, 0.6f);     /* deviations by which "probably" errs, times the loss */
TUNE(DEVIATIONS, 1.9f);  /* with air to spare, repairs go until nothing is lacking at so many deviations */
TUNE(SPARE_COST, 1.3f);  /* what such air is charged, so that it never fills the radio */
TUNE(SLOT_BURST, 12);    /* symbols that a radio with time slots loses together */

/* Beacons. Each is repeated so often that it misses its horizon with no more than the chance MISS. */
TUNE(MISS, 0.04f);
TUNE(CONTROL_HORIZON, 0.15f); /* sticks */
TUNE(COMMAND_HORIZON, 0.4f);  /* commands, requests and answers */
TUNE(STATE_HORIZON, 0.7f);    /* heartbeats, position and attitude */
TUNE(STATE_WAIT, 0.5f);       /* for the stream: half for the position, and thrice under light loss */
TUNE(ATTITUDE_WAIT, 0.4f);    /* the attitude waits this much longer, and so leaves the air to the position */
TUNE(BEACON_RATE, 400);       /* bytes a second that they take from a stream that is far behind, at least */
TUNE(SIDE_SHARE, 0.26f);      /* but no more than this share of the rate. Acks may take as much of what is left. */

/* Acks and the estimate */
TUNE(ACK_DELAY, 0.12f);       /* an ack waits this long for more to acknowledge, and half as long under loss */
TUNE(ACK_SHARE, 0.1f);        /* of the rate that acks may take */
TUNE(LOSS_MEMORY, 2.0f);      /* the half-life of what is known of loss */
TUNE(LOSSY, 0.08f);           /* from this loss on, air that is free goes to redundancy */
TUNE(QUEUE_LIMIT, 0.18f);     /* a delay that means a queue in the radio, beyond the wait for its slot */
TUNE(SPARE_QUEUE, 0.05f);     /* from this delay on, the rate does not grow, and no air is spare */
TUNE(BACK_OFF, 0.9f);         /* the rate then falls to this share of what left the radio */
TUNE(PROVEN, 0.86f);          /* this share of the most that has left it is safe without news */
TUNE(DEEPEST_CUT, 0.3f);      /* but at once to no less than this share, since a delay may have another cause */
TUNE(USELESS_PAUSES, 2);      /* after so many cuts in a row, the path's own delay is measured again */
TUNE(LIGHT_RATE, 500);        /* bytes a second that are a light load, and at which sounding begins */
TUNE(LENT_SHARE, 0.65f);      /* of its rate that a ground with such a load leaves to a vehicle that is short of air */
TUNE(BUSY, 0.7f);             /* the rate grows while more than this share of it is needed */
TUNE(GROWTH, 0.18f);          /* by this share a second, and doubles until it has met a queue */
TUNE(LEAST_RATE, 150);        /* bytes a second that heartbeats and commands need */
TUNE(ALONE_COST, 1.7f);       /* of giving each unit a packet of its own on a SiK */
TUNE(SLOW_SLOTS, 2500);       /* below this rate its time slots hold few units, which pose as frames or borrow time */
TUNE(SHARD_LOSS, 0.035f);     /* from this loss of 12-byte packets on, units go as shards */
TUNE(SHARD_DEVIATIONS, 2.0f); /* by which their parity exceeds the need; down to half of that on a full link */
TUNE(SHARDED_SIZE, 350);      /* bytes of shards that should arrive of one unit, since a few are mostly parity */

/* The medium */
TUNE(LEAD, 0.012f);        /* by which writes run ahead of the line, so that nothing queues in the tty */
TUNE(SLACK, 0.003f);       /* for a host's scheduling */
TUNE(FIRST_JITTER, 0.02f); /* until it is learned: a USB adapter hands bytes over every 16 ms */
TUNE(LONGEST_TURN, 0.54f); /* a command may wait for one whole turn */
TUNE(TURN_OVER_GAP, 10);   /* a turn is up to this many times as long as handing the channel over */
TUNE(GROUND_TURN, 0.4f);   /* of the air's, whose position ages meanwhile */
TUNE(GAP_BYTES, 108); /* room that an end leaves after each turn when it hears nothing: a command and a heartbeat */
TUNE(LONGEST_BACKOFF, 0.4f); /* between tries that get no answer */
TUNE(THRIFT, 1.25f);         /* short of air time, data waits this long for an ack on the peer's heartbeat */
TUNE(CALL_INTERVAL, 0.04f);  /* on a shared radio, between calls to a vehicle that had little to say */

#endif
