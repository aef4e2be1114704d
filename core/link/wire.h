/* What both ends must agree on, and the rules of flight safety. Sizes are bytes, and times are seconds.
 * The numbers that only trade one good against another are in tuning.h. */
#ifndef LINK_WIRE_H
#define LINK_WIRE_H

/* Units */
#define MAX_UNIT 254u
#define MAX_SHARD 65u /* on the line */
#define SHORT_CHECK 3u
#define FULL_CHECK 16u
#define REORDERING 32u /* a unit this far behind the highest is refused */

/* The window code */
#define SYMBOL 16u
#define NARROW_SYMBOL 8u /* at a low fixed rate, whose units are short */
#define WIDE_SYMBOL 56u  /* on fast links, whose window must hold more */
#define RING 512u        /* symbols that each end keeps */
#define WINDOW 500u      /* and how many of them may be unacknowledged */
#define MAX_HOLES 128u   /* that a repair symbol may cover */

/* Records */
#define TAG 16u
#define MAX_GROWTH 32u  /* by sealing, with a block cipher's padding */
#define BLOCK_CIPHER 3u /* its number: the others add only the tag */
#define MAX_RECORD 1536u
#define MAX_FRAME 280u
#define MAX_PLAIN 8192u    /* the frames of one record */
#define MAX_ANSWERS 16u    /* among those */
#define REFERENCES 8u      /* frames that an end keeps, for beacons to differ from */
#define REFERENCE_AGE 4.0f /* for which each is kept at least */
#define REFERENCE_LIFETIME 55.0f
#define MESSAGE_PART 128u
#define FRAME_WINDOW 32768u /* a frame is dropped once one with a number this much higher has arrived */
#define STAMP_TICK 16000    /* microseconds */
#define ACK_TICK 2000

/* The receiver drops a frame that may be older than this. */
#define STEERING_LIFETIME 1.0f
#define COMMAND_LIFETIME 2.0f
#define TELEMETRY_LIFETIME 5.0f
/* A sender keeps trying for so long with what is harmless late. */
#define HARMLESS_LIFETIME 120.0f
/* A station gives a command up after 1.2 s, and then takes its answer for the next one's. */
#define ANSWER_PATIENCE 1.1f

/* How far two clocks may part: a time service slews at the first rate up to a limit, and crystals differ for ever. */
#define CLOCK_SLEW 500e-6f
#define MOST_SLEWED 0.03f
#define CLOCK_DRIFT 100e-6f
/* Only where a frame's lifetime leaves it less than the first figure beyond the round trip is any of that taken for the
 * way back: up to half, and no more than the second figure. */
#define LEEWAY 0.6f
#define LONGEST_WAY_BACK 0.6f

/* Sessions */
#define KEEPALIVE 5.0f
#define STALL 3.0f      /* with no answer, the link reports itself stalled */
#define HOLD_PEER 15.0f /* with no word, another named peer may take over, unless the link is guarded */
#define REKEY_RETRY 30.0f
#define NEWS 10.0f             /* for so long, whoever was heard counts as near */
#define SHARED_MEMORY 60000000 /* microseconds for which a vehicle that has heard a call speaks only when called */

#endif
