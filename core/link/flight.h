/* The units that are under way, and what acks say of them: the round trip, the loss, and how much the peer lacks. */
#ifndef LINK_FLIGHT_H
#define LINK_FLIGHT_H

#include "unit.h"

#define LOGGED 256u
#define FIRST_TALLY 4 /* units that a guess at the loss counts for */

typedef struct {
    usec at;          /* when its last byte left for the radio */
    uint32_t written; /* the weight of all units up to its end */
    uint32_t end;     /* the symbols that had been sent by then */
    uint32_t epoch;
    uint8_t symbols;
    bool source : 1, elicits : 1, alone : 1, mends : 1;
    uint16_t weight;
} sent_unit;

typedef struct {
    float came, sent;
} tally;

typedef struct {
    sent_unit log[LOGGED];
    uint32_t next, acked, eliciting; /* numbers, from 1: the highest acknowledged, and the last that wants an ack */
    uint32_t settled;                /* units up to here have come or are lost */
    uint32_t owed;                   /* symbols that the peer lacked after those */
    uint32_t written, acked_epoch;
    uint8_t count;
    usec acked_at, first_acked_at;
    usec answered_at;   /* when the highest acknowledged unit left */
    usec waiting_since; /* for an ack, or NEVER */
    usec oldest_at;     /* when the first unit left that still wants one, or NEVER */
    float round_trip, deviation, least_round_trip;
    tally tallies[2]; /* by `alone` */
    float usual_size;
} flight;

void flight_start(flight *f, usec now);
static inline const sent_unit *flight_unit(const flight *f, uint32_t number) { return &f->log[number % LOGGED]; }

/* Logs the unit with the number `f->next`. */
void flight_sent(flight *f, sent_unit sent, size_t size, size_t weight);

/* The number that an ack names, or 0 if that is no news or makes no sense. */
uint32_t flight_named(const flight *f, const ack *a);

/* All that a brief ack of that number stands for. */
ack flight_implied(const flight *f, uint32_t number, size_t symbol);

/* Takes an ack for a higher number than before, and returns how many units since then are lost. */
uint32_t flight_acked(flight *f, uint32_t number, const ack *a, usec now);

/* The peer has `rank` symbols' worth of this epoch, and all that left before that time has had its chance. */
void flight_settle(flight *f, uint32_t epoch, uint32_t rank, usec before);

static inline float share_of(tally t) { return (t.came + 0.02f) / (t.sent + 0.02f); }

/* The share that comes of units in that form. Until it is known of those that go alone, it is that of the others. */
static inline float flight_arrival(const flight *f, bool alone) {
    return (f->tallies[alone].came + FIRST_TALLY * share_of(f->tallies[0])) / (f->tallies[alone].sent + FIRST_TALLY);
}

/* The symbols that the peer will lack once the units under way have come or are lost, if that share of them comes and
 * they are lost `burst` symbols at a time, so many deviations out. A surplus before a new symbol does not help it. */
float flight_lack(const flight *f, uint32_t epoch, float arrival, float burst, float deviations);

/* The same for what it is known to lack, and the repairs that mend just that. */
float flight_owed(const flight *f, float arrival);

#endif
