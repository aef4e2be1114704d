/* Two gateways with up to two paths between them, in virtual time. Their cipher and handshake are toys that only
 * authenticate, and they finish jobs at once or late. No key may ever seal under one nonce twice. */
#ifndef RIG_H
#define RIG_H

#include "bytes.h"
#include "fuzzing.h"
#include "link.h"
#include "siphash.h"

#define PATHS 2
#define BONDS 3
#define MAX_LATE 8
#define MAX_PIECES 256
#define LEDGER (1u << 17)

typedef struct {
    usec at;
    size_t size;
    uint8_t bytes[64];
} piece;

typedef struct end {
    struct gateway *gateway;
    struct end *peer;
    mavsec_settings settings;
    mavsec_link *link;
    mavsec_duty duty;
    uint8_t ephemeral[MAVSEC_MAX_CANDIDATES + 1][NOISE_SIZE];
    struct {
        mavsec_job *job;
        mavsec_job_state outcome;
    } late[MAX_LATE];
    size_t late_count;
    piece coming[MAX_PIECES]; /* a ring */
    size_t first, count;
    usec due;
} end;

typedef struct gateway {
    mavsec_identity identity;
    uint32_t peer;
    mavsec_bonds bonds;
    end ends[PATHS];
    bool faulty; /* it spoils what it seals */
} gateway;

static struct {
    gateway sides[2]; /* the air, and the ground */
    size_t paths;
    usec now, delay;
    uint32_t loss, damage; /* of each thousand pieces */
    bool late_jobs;
    uint64_t ledger[LEDGER];
    size_t sealed;
} rig;

static void deliver(void *context, const uint8_t *frame, size_t size);
static void take_message(void *context, const uint8_t *message, size_t size);

static void fill(uint8_t *bytes, size_t size) {
    while (size--) *bytes++ = (uint8_t)below(256);
}

/* Changes a few bytes, and perhaps cuts the end off. Returns the new size. */
static size_t mutate(uint8_t *bytes, size_t size) {
    static const uint8_t EDGES[] = {0, 1, 2, 3, 4, 5, 0x7F, 0x80, 0xFD, 0xFE, 0xFF};
    for (uint32_t changes = 1 + below(3); size && changes--;) {
        size_t at = below((uint32_t)(below(2) ? size : fewer(size, 20)));
        bytes[at] = below(2) ? EDGES[below(sizeof EDGES)] : (uint8_t)below(256);
    }
    return below(4) ? size : below((uint32_t)size + 1);
}

static void enter_in_ledger(const mavsec_job *job) {
    uint8_t name[16];
    uint64_t short_name;
    siphash(name, job->key, job->counter, job->key + 16, 16);
    memcpy(&short_name, name, sizeof short_name);
    size_t at = (size_t)(short_name % LEDGER);
    for (; rig.ledger[at]; at = (at + 1) % LEDGER)
        require(rig.ledger[at] != short_name, "no nonce repeats under a key");
    rig.ledger[at] = short_name;
    require(++rig.sealed < LEDGER / 2, "the ledger has room");
}

static bool cipher(end *e, mavsec_job *job) {
    uint8_t tag[TAG];
    if (job->kind == MAVSEC_OPEN) {
        if (job->size < TAG) return false;
        siphash(tag, job->key, job->counter, job->data, job->size -= TAG);
        return !memcmp(tag, job->data + job->size, TAG);
    }
    enter_in_ledger(job);
    if (e->gateway->faulty && !below(4)) job->size = mutate(job->data, job->size);
    siphash(job->data + job->size, job->key, job->counter, job->data, job->size);
    job->size += TAG;
    return true;
}

/* Message 1 is random. Message 2 is random too, but ends in a tag of both. */
static bool handshake_step(end *e, mavsec_job *job) {
    uint8_t both[NOISE_SIZE + 32], derived[96 + TAG];
    if (job->kind == MAVSEC_INITIATE) fill(job->data, NOISE_SIZE);
    if (job->kind != MAVSEC_FINISH) memcpy(e->ephemeral[job->slot], job->data, NOISE_SIZE);
    if (job->kind == MAVSEC_INITIATE) return true;
    if (job->kind == MAVSEC_RESPOND) fill(job->data, 32);
    put_bytes(put_bytes(both, e->ephemeral[job->slot], NOISE_SIZE), job->data, 32);
    mavsec_hkdf(derived, sizeof derived, job->key, 32, both, sizeof both, job->prologue, job->prologue_size);
    bool responds = job->kind == MAVSEC_RESPOND;
    put_bytes(put_bytes(put_bytes(job->secrets, derived + 32 * responds, 32), derived + 32 * !responds, 32),
              derived + 64, 32);
    if (responds) memcpy(job->data + 32, derived + 96, TAG);
    return !memcmp(job->data + 32, derived + 96, TAG);
}

static void work(void *context, mavsec_job *job) {
    end *e = context;
    bool done = job->kind <= MAVSEC_OPEN ? cipher(e, job) : handshake_step(e, job);
    mavsec_job_state outcome = done && (!rig.late_jobs || below(200)) ? MAVSEC_JOB_DONE : MAVSEC_JOB_FAILED;
    if (!rig.late_jobs) {
        job->state = outcome;
        return;
    }
    require(e->late_count < MAX_LATE, "few jobs are open at once");
    e->late[e->late_count].job = job;
    e->late[e->late_count++].outcome = outcome;
}

static void transmit(void *context, const uint8_t *bytes, size_t size, uint32_t address) {
    end *to = ((end *)context)->peer;
    (void)address;
    absorb(bytes, size);
    for (size_t part; size; bytes += part, size -= part) {
        part = fewer(fewer(size, sizeof to->coming->bytes), to->settings.radio.packet_size);
        if (below(1000) < rig.loss || to->count == MAX_PIECES) continue;
        piece *p = &to->coming[(to->first + to->count++) % MAX_PIECES];
        *p = (piece){rig.now + rig.delay, part, {0}};
        memcpy(p->bytes, bytes, part);
        if (below(1000) < rig.damage) p->size = mutate(p->bytes, part);
    }
}

static void note_event(void *context, const mavsec_event *event) {
    (void)context;
    absorb((const uint8_t[]){(uint8_t)event->kind}, 1);
}

static void stop_gateway(gateway *g) {
    for (size_t i = 0; i < PATHS; i++) free(g->ends[i].link);
    free(g->bonds.bonds);
}

static void start_gateway(gateway *g) {
    g->bonds = (mavsec_bonds){calloc(BONDS, mavsec_bond_memory()), BONDS, below(UINT32_MAX), 0};
    for (end *e = g->ends; e < g->ends + rig.paths; e++) {
        uint8_t seed[32];
        fill(seed, sizeof seed);
        mavsec_host host = {e, transmit, deliver, take_message, note_event, work, NULL, &e->duty, &g->bonds};
        e->link = mavsec_link_start(malloc(mavsec_link_memory(&e->settings)), &e->settings, &g->identity, &host, seed);
        e->late_count = 0;
        e->due = rig.now;
    }
}

static void hear(end *e, const uint8_t *bytes, size_t size) {
    mavsec_link_receive(e->link, bytes, size, 0, rig.now);
    e->due = rig.now;
}

static void serve(end *e) {
    for (; e->count && e->coming[e->first].at <= rig.now; e->count--, e->first = (e->first + 1) % MAX_PIECES)
        hear(e, e->coming[e->first].bytes, e->coming[e->first].size);
    if (e->late_count && below(2)) {
        size_t which = below((uint32_t)e->late_count);
        e->late[which].job->state = e->late[which].outcome;
        e->late[which] = e->late[--e->late_count];
        e->due = rig.now;
    }
    for (int polls = 0; e->due <= rig.now; polls++) {
        require(polls < 100, "a link that has nothing to do sleeps");
        e->due = mavsec_link_poll(e->link, rig.now);
    }
}

/* Goes on to the next thing that happens, but no further than `limit`. */
static void step(usec limit) {
    for (size_t i = 0; i < 2 * rig.paths; i++) serve(&rig.sides[i % 2].ends[i / 2]);
    for (size_t i = 0; i < 2 * rig.paths; i++) {
        const end *e = &rig.sides[i % 2].ends[i / 2];
        limit = earlier(earlier(limit, e->due), e->count ? e->coming[e->first].at : NEVER);
        if (e->late_count) limit = earlier(limit, rig.now + 1000);
    }
    rig.now = later(limit, rig.now + 1);
}

#endif
