/* The two limits that a user can set on sending: a duty cycle, and a fixed rate. */
#ifndef LINK_ALLOWANCE_H
#define LINK_ALLOWANCE_H

#include "turns.h"

#define HELLO_LINE_SIZE 144u

/* A bucket of air time. It starts empty, so restarts gain nothing, and refills slowly enough that a full bucket and an
 * hour's refill together stay within the limit. Its bottom is kept for heartbeats, commands and their answers. */
typedef struct {
    mavsec_duty *bucket; /* NULL without a limit */
    float refill, depth, reserve;
    float byte; /* air time for one, in full packets */
} duty;

/* Each end sends the same units in every period, whatever it has to say. The air keeps time. The ground follows the
 * end of the air's turn, and runs a little slow when it misses that. */
typedef struct {
    float period;
    uint16_t units, size; /* no units if the rate is not fixed */
    usec due, began;
} fixed_rate;

float air_time(const mavsec_radio *radio, size_t size);

duty duty_of(const mavsec_settings *settings, mavsec_duty *bucket);
void duty_spend(const duty *d, float seconds, usec now);

/* The line bytes that can be afforded now, and when so many can. With `essential`, the reserve counts too. */
size_t duty_bytes(const duty *d, bool essential, usec now);
usec duty_time_of(const duty *d, size_t bytes, bool essential, usec now);

fixed_rate fixed_rate_of(const mavsec_settings *settings);
void fixed_rate_began(fixed_rate *f, bool leads, usec now);
void fixed_rate_follow(fixed_rate *f, usec peer_finished);

#endif
