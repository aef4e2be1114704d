/* One end of a link: freestanding C11, with no heap, no I/O and no clock.
 *
 * The caller gives it memory, frames, the radio's bytes and the time, and is called back with bytes for the radio, the
 * peer's frames, events and jobs. Call mavsec_link_poll after a run of other calls, and again by the time that it
 * returns. A callback may call only mavsec_link_contact and mavsec_link_exchange.
 * docs/internals/protocol.md gives the format. */
#ifndef MAVSEC_LINK_H
#define MAVSEC_LINK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAVSEC_WIRE_VERSION 3
#define MAVSEC_MAX_MESSAGE 1024 /* between the gateways themselves */
#define MAVSEC_MAX_CANDIDATES 8 /* handshakes under way */
#define MAVSEC_MAX_COSTS 128
#define MAVSEC_NEVER 0x1000000000000000

/* Microseconds, on a clock that never goes back. */
typedef int64_t mavsec_time;
typedef struct mavsec_link mavsec_link;
typedef struct mavsec_bond mavsec_bond;

/* What the link is told of its radio. Rates are bytes a second, and times are seconds. */
typedef struct {
    float line_rate, air_rate;
    float first_rate, most_rate; /* the link starts at the one, and learns the true rate up to the other */
    float packet_timeout, latency;
    uint16_t packet_size, air_overhead, buffer;
    bool duplex;        /* it shares the channel out itself */
    bool reads_mavlink; /* a SiK */
    bool network;       /* strangers can send to it as fast as they like */
} mavsec_radio;

typedef struct {
    mavsec_radio radio;
    float duty_cycle; /* the share of any hour that the transmitter may be on, or 0 */
    float rekey_seconds;
    uint32_t rekey_records;
    uint32_t vehicle;                   /* if `shared`, the node that this ground's link is for */
    uint16_t fixed_rate;                /* or 0 */
    uint16_t queue_frames, queue_cells; /* a cell holds 30 bytes of a frame */
    uint8_t cipher;                     /* its number on the wire */
    bool padding, compression, standby, shared;
} mavsec_settings;

/* The arrays must last until the next identity is given. */
typedef struct {
    uint8_t certificate[44], fleet_key[32], psk[32];
    const uint32_t *peers, *revoked;
    const uint8_t *earlier; /* the hello keys of earlier epochs, 32 bytes each */
    size_t peer_count, revoked_count, earlier_count;
} mavsec_identity;

/* Jobs: all that needs the node's private key, or the session's cipher. */

typedef enum {
    MAVSEC_SEAL,     /* `data` under `key` and the nonce `counter`; it may grow by 32 bytes */
    MAVSEC_OPEN,     /* the reverse */
    MAVSEC_INITIATE, /* write Noise message 1 to `data`, and keep the handshake's state under `slot` */
    MAVSEC_RESPOND,  /* replace message 1 in `data` by message 2, and fill in `secrets` */
    MAVSEC_FINISH    /* read message 2 into the state under `slot`, and fill in `secrets` */
} mavsec_job_kind;

typedef enum { MAVSEC_JOB_NONE, MAVSEC_JOB_WAITING, MAVSEC_JOB_DONE, MAVSEC_JOB_FAILED } mavsec_job_state;

/* Set `state` to DONE or FAILED, within the callback or later, and then poll. Every job must end so. `data` and
 * `secrets` last until then, and the other pointers only during the callback. */
typedef struct {
    mavsec_job_kind kind;
    mavsec_job_state state;
    const uint8_t *key; /* 32 bytes; of a handshake, the pre-shared one */
    uint64_t counter;
    uint8_t *data;
    size_t size;
    const uint8_t *peer, *prologue; /* the peer's certificate */
    size_t prologue_size;
    uint8_t slot;     /* 0 to MAVSEC_MAX_CANDIDATES */
    uint8_t *secrets; /* the sending key, the receiving key and the handshake's hash: 96 bytes */
    bool abandoned;   /* the link's own */
} mavsec_job;

/* Events */

typedef enum {
    MAVSEC_UP,
    MAVSEC_STALLED,
    MAVSEC_RESUMED,
    MAVSEC_REKEYED,
    MAVSEC_SPOILT, /* the peer's stream could not be read, and begins again */
    MAVSEC_STEER, /* `txbuf` has news for the autopilot, which cannot wait for the next second's report */
    /* The session has ended: */
    MAVSEC_PEER_RESTARTED,
    MAVSEC_RENEWED,
    MAVSEC_REPLACED,
    MAVSEC_KEYS_CHANGED,
    MAVSEC_WORN_OUT,
    MAVSEC_CLOSED,
    /* Someone else claims the link: */
    MAVSEC_TWIN_OF_PEER,
    MAVSEC_PLACE_HELD,
    MAVSEC_COPIED_CHALLENGE,
    MAVSEC_HAS_TWIN,
    /* What keeps the link from coming up: */
    MAVSEC_TWIN_OF_OURS,
    MAVSEC_PLACE_TAKEN,
    MAVSEC_FOREIGN_FLEET,
    MAVSEC_OLD_EPOCH,
    MAVSEC_UNKNOWN_CERTIFICATE,
    MAVSEC_REVOKED_PEER,
    MAVSEC_SAME_ROLE,
    MAVSEC_UNNAMED_PEER,
    MAVSEC_OTHER_VERSION,
    MAVSEC_OTHER_CIPHER,
    MAVSEC_OTHER_MODE,
    MAVSEC_RATES_TOO_HIGH
} mavsec_event_kind;

typedef struct {
    mavsec_event_kind kind;
    const uint8_t *peer, *other; /* certificates, or NULL: the session's peer, and whom else it is about */
    unsigned value;              /* the other's version or cipher; when stalled, whether the peer is heard */
} mavsec_event;

/* A duty cycle's bucket of air time. All zeros is an empty one. */
typedef struct {
    float credit;
    mavsec_time at;
    bool started;
} mavsec_duty;

/* What all links of a gateway share, so that those which reach the same peer become its paths. */
typedef struct {
    mavsec_bond *bonds; /* `count` times mavsec_bond_memory() bytes of zeros, 8-aligned */
    size_t count;       /* more than there can be peers at once */
    uint32_t run;       /* random, and new whenever the bonds are */
    uint32_t numbered;  /* 0 at first */
} mavsec_bonds;

/* An address is any number by which the caller knows where bytes came from, or 0. */
typedef struct {
    void *context;
    void (*write)(void *context, const uint8_t *bytes, size_t size, uint32_t address);
    void (*deliver)(void *context, const uint8_t *frame, size_t size);
    void (*message)(void *context, const uint8_t *message, size_t size);
    void (*event)(void *context, const mavsec_event *event);
    void (*work)(void *context, mavsec_job *job);
    /* Only on a radio that vehicles share by turns: when this link may begin the exchange that it wants. */
    mavsec_time (*request)(void *context, mavsec_time wanted, bool urgent);
    mavsec_duty *duty; /* of the radio */
    mavsec_bonds *bonds;
} mavsec_host;

/* Status */

typedef enum {
    MAVSEC_SENT_FRAMES,
    MAVSEC_SENT_FRAME_BYTES,
    MAVSEC_SENT_CODED_BITS,
    MAVSEC_SENT_LINE_BYTES,
    MAVSEC_SENT_RECORDS,
    MAVSEC_SENT_REPAIRS,
    MAVSEC_RECEIVED_FRAMES,
    MAVSEC_RECEIVED_FRAME_BYTES,
    MAVSEC_RECEIVED_CODED_BYTES,
    MAVSEC_RECEIVED_LINE_BYTES,
    MAVSEC_RECEIVED_RECORDS,
    MAVSEC_ARRIVED_UNITS, /* of ours */
    MAVSEC_LOST_UNITS,
    MAVSEC_RECEIVED_UNITS, /* of the peer's */
    MAVSEC_MISSED_UNITS,
    MAVSEC_OFFERED_BYTES,
    MAVSEC_STREAMED_BYTES, /* the part of those that an autopilot's stream rates govern */
    MAVSEC_STREAMED_SENT_BYTES,
    MAVSEC_STREAMED_CODED_BITS,
    MAVSEC_SHED_BYTES, /* of such frames, for want of room */
    MAVSEC_AIR_MICROSECONDS,
    MAVSEC_QUEUE_MICROSECONDS,
    MAVSEC_HANDSHAKES,
    MAVSEC_REKEYS,
    MAVSEC_REFUSED_MALFORMED,
    MAVSEC_REFUSED_UNAUTHENTIC,
    MAVSEC_REFUSED_REPLAYED,
    MAVSEC_REFUSED_NONSENSE,
    MAVSEC_DROPPED_NO_SESSION,
    MAVSEC_DROPPED_REPLACED,
    MAVSEC_DROPPED_MERGED,
    MAVSEC_DROPPED_EXPIRED,
    MAVSEC_DROPPED_OVERFLOW,
    MAVSEC_DROPPED_STALE,
    MAVSEC_DROPPED_RESTART,
    MAVSEC_DROPPED_OVERTAKEN,
    MAVSEC_DROPPED_CANCELLED,
    MAVSEC_COUNTERS
} mavsec_counter;

typedef struct {
    uint64_t frame_bytes, coded_bits;
    uint32_t id, frames;
} mavsec_cost;

/* The pointers last until the next call. */
typedef struct {
    const uint64_t *totals;        /* by mavsec_counter */
    float lately[MAVSEC_COUNTERS]; /* their growth in each of the last few seconds */
    const mavsec_cost *costs;      /* MAVSEC_MAX_COSTS places, of which some have no frames */
    mavsec_time heard_at, greeted_at;
    float round_trip, least_round_trip; /* 0 while unknown */
    float rate;                         /* bytes a second on the line that this direction was found to carry */
    float utilisation, far_utilisation; /* traffic offered over what can be delivered */
    float quality, remote_quality;      /* the shares of the peer's packets, and of ours, that arrive */
    uint32_t queued;
    uint8_t txbuf; /* for the RADIO_STATUS that steers an autopilot */
    uint8_t paths;
    bool stalled, hears_peer, resting;
} mavsec_status;

/* Whom the link reaches, which is cheap to ask. */
typedef struct {
    const uint8_t *certificate; /* NULL without a session */
    uint32_t session;           /* counts them */
    uint32_t run;               /* of the peer's gateway */
    uint32_t address;
    uint32_t backlog; /* bytes of messages that have not begun to cross */
    bool update_only; /* the session carries messages, and no frame */
    bool old_epoch;   /* it began under a pre-shared key that has since been replaced */
    uint32_t number;  /* of the frame last delivered: the peer numbers frames as they enter, alike on all paths */
} mavsec_contact;

/* On a shared radio, how the exchange that `request` allowed is going. */
typedef struct {
    mavsec_time over_at; /* if nothing more is heard */
    mavsec_time answered_at;
    float longest_turn; /* seconds */
    uint8_t misses;     /* exchanges in a row with no answer, beyond those that the loss explains */
} mavsec_exchange;

/* Setting up */

typedef enum { MAVSEC_FINE, MAVSEC_DUTY_TOO_LOW, MAVSEC_RATE_OUT_OF_RANGE, MAVSEC_RATE_OVER_DUTY } mavsec_verdict;

/* The fixed rates that these settings allow: at one end, and at both together. */
typedef struct {
    uint32_t least, most, total;
} mavsec_rates;

mavsec_verdict mavsec_link_check(mavsec_rates *allowed, const mavsec_settings *settings);
size_t mavsec_bond_memory(void);
size_t mavsec_link_memory(const mavsec_settings *settings);

/* Makes a link in that much 8-aligned memory. The settings must have passed their check. `seed` is fresh and secret. */
mavsec_link *mavsec_link_start(void *memory, const mavsec_settings *settings, const mavsec_identity *identity,
                               const mavsec_host *host, const uint8_t seed[32]);

/* Ends the session only if its peer or our certificate is gone. */
void mavsec_link_identify(mavsec_link *link, const mavsec_identity *identity, mavsec_time now);

/* While guarded, no other node takes a silent peer's place. With `updates`, a ground and a vehicle that cannot link may
 * open a session for messages alone. */
void mavsec_link_allow(mavsec_link *link, bool guarded, bool updates);

/* Ends the session, and wipes its keys. */
void mavsec_link_close(mavsec_link *link);

/* Running */

typedef enum { MAVSEC_NOT_A_FRAME = -1, MAVSEC_NO_HURRY, MAVSEC_POLL } mavsec_taken;

/* Takes one whole frame, whose age counts from `arrived`. Without a session it is dropped. */
mavsec_taken mavsec_link_send(mavsec_link *link, const uint8_t *frame, size_t size, mavsec_time arrived,
                              mavsec_time now);

/* Sends a message, whole and in order for as long as the session lasts. False without a session, or without room. */
bool mavsec_link_manage(mavsec_link *link, const uint8_t *message, size_t size);

/* Takes bytes from the radio. False if the last deadline still holds, and no callback was made. */
bool mavsec_link_receive(mavsec_link *link, const uint8_t *bytes, size_t size, uint32_t address, mavsec_time now);

/* Takes a SiK's own report of the percentage of its buffer that is free. */
void mavsec_link_radio_report(mavsec_link *link, unsigned percent_free, mavsec_time now);

/* Does what is due, and returns when to call again. All that one call writes goes to one address. */
mavsec_time mavsec_link_poll(mavsec_link *link, mavsec_time now);

void mavsec_link_status(mavsec_status *status, mavsec_link *link, mavsec_time now);
void mavsec_link_contact(mavsec_contact *contact, const mavsec_link *link);
void mavsec_link_exchange(mavsec_exchange *exchange, const mavsec_link *link);

#endif
