/* The whole engine's state. Start here, and read link.c next.
 *
 *     frames -> queue -> stream (codec, sealed records) -> window -> unit -> medium -> radio        sender.c plans
 *                  \-> beacon, when the stream is behind ------------/
 *
 *     radio -> framing, shards -> unit -> window -> stream -> items (age) -> delivery -> frames     receiver.c
 *
 * flight.c, rate.c and outlook.c estimate the channel from what acks.c takes. handshake.c makes sessions, and keys.c
 * renews them. */
#ifndef LINK_LINK_H
#define LINK_LINK_H

#include "acks.h"
#include "admission.h"
#include "beacon.h"
#include "handshake.h"
#include "outlook.h"
#include "rate.h"
#include "receiver.h"
#include "sender.h"
#include "stream.h"

/* Nothing of a session outlasts it, or is stored. */
typedef struct {
    uint8_t peer[44], psk[32], first_transcript[32];
    uint8_t confirm_keys[2][32]; /* ours, and the peer's */
    uint32_t run, member, address;
    uint32_t delivered;            /* the last frame's number */
    uint32_t symbol, their_symbol; /* sizes */
    bool update_only, standby, stalled, beacon_phase;
    bool asked;         /* the last unit that wants an ack has said so */
    bool listing_waits; /* the autopilot has been asked to pause its parameters */
    uint8_t shook;      /* the last so many turns went to a handshake */
    keyring keys;
    unit_key sending, receiving;
    peer_clock clock;
    queue queue;
    messages messages;
    stream_out writer;
    stream_in reader;
    beacons beacons;
    references_out references;
    references_in their_references;
    flight flight;
    rate rate;
    arrivals arrivals;
    float shard_loss; /* 0 while units go whole */
    bool alone;       /* each in a packet of its own */
    float far_utilisation;
    usec whole_until; /* shards have been found not to help */
    usec reported_at;
    usec elicited_at, held_until, awake_until;
    usec ping_at, pinged_at, call_at, twin_until;
} session;

struct mavsec_link {
    mavsec_settings settings;
    mavsec_identity identity;
    mavsec_host host;
    struct {
        uint8_t *queue, *window_out, *window_in, *encoder, *decoder;
    } memory;
    usec now; /* the caller's latest time */
    usec heard_at, greeted_at;
    bool initiates, up, guarded, updates;
    uint32_t sessions, dice;
    uint8_t random[32];
    meter meter;
    medium medium;
    deframer deframer;
    collector collector;
    handshake handshake;
    session session;
    tray tray;
    /* A job may outlast the session that began it. */
    struct {
        mavsec_job job;
        uint8_t data[MAX_RECORD];
    } sealing, opening;
    struct {
        mavsec_job job;
        uint8_t data[MAX_UNIT + MAX_GROWTH];
    } beacon, peer_beacon;
    struct {
        mavsec_job job;
        uint8_t data[NOISE_SIZE], check[CHECK_SIZE];
        secrets secrets;
    } noise;
};

/* link.c */
void tell(mavsec_link *link, mavsec_event_kind kind, const uint8_t *other, unsigned value);
void draw(uint8_t *out, mavsec_link *link, size_t size); /* at most 32 secret bytes */
float chance(mavsec_link *link);                         /* from 0 to 1, and no secret */
size_t largest_symbol(const mavsec_settings *settings);
bool begin_session(mavsec_link *link, const candidate *c, uint32_t address);

/* jobs.c */
static inline bool is_busy(const mavsec_job *job) { return job->state != MAVSEC_JOB_NONE; }
static inline void abandon(mavsec_job *job) { job->abandoned = true; }
void start_cipher(mavsec_link *link, mavsec_job *job, mavsec_job_kind kind, const uint8_t key[32], uint64_t counter,
                  uint8_t *data, size_t size);

/* Does nothing while another is under way. The outcome goes to the candidate, or to the rekey. */
void start_noise(mavsec_link *link, mavsec_job_kind kind, uint8_t slot, const uint8_t *peer, const uint8_t *psk,
                 const uint8_t *prologue, size_t size, const uint8_t *message);

/* How a job has ended, once; NONE while it has not, and if it was abandoned. */
mavsec_job_state collect(mavsec_job *job);
void collect_late_jobs(mavsec_link *link);

/* status.c */
float utilisation(const mavsec_link *link);
void pace_listing(mavsec_link *link, const outlook *o);

#endif
