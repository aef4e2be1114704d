#include "link.h"

#define HELLO_EVERY 3     /* of the ground's tries, in case the air has forgotten our offer */
#define FAILED_CONFIRMS 2 /* and then a hello from the air: it lacks these keys */
#define FAILED_REPLIES 4  /* a device may have forgotten its side of the handshake */

static uint8_t slot_of(const mavsec_link *link, const candidate *c) {
    return (uint8_t)(c - link->handshake.candidates);
}

static size_t prologue_of(uint8_t *out, const mavsec_link *link, const candidate *c) {
    const offer *ours = &link->handshake.offer;
    return write_prologue(out, link->identity.fleet_key, link->initiates ? ours : &c->offer,
                          link->initiates ? &c->offer : ours);
}

static void check_of(uint8_t check[CHECK_SIZE], const mavsec_link *link, const candidate *c, const uint8_t *message) {
    uint8_t prologue[MAX_PROLOGUE];
    noise_check(check, c->pass.psk, prologue, prologue_of(prologue, link, c), message);
}

bool candidate_is_busy(const mavsec_link *link, const candidate *c) {
    return is_busy(&link->noise.job) && !link->noise.job.abandoned && link->noise.job.slot == slot_of(link, c);
}

static bool says_hello(const mavsec_link *link, const candidate *c) {
    bool retrying = link->initiates && !c->answering && c->tries % HELLO_EVERY == HELLO_EVERY - 1;
    return c->owes_hello || c->stage == HEARD || retrying;
}

bool candidate_commits(const mavsec_link *link, const candidate *c) {
    return c->stage == KEYED && !says_hello(link, c);
}

/* Several may answer one hello. After a first try, chance keeps them from colliding again. */
static void reply(mavsec_link *link, candidate *c, bool with_hello, bool fresh) {
    bool contends = with_hello && c->tries && !link->initiates && !is_shared(&link->medium, link->now);
    c->due = earlier(c->due, link->now + (contends ? us(RETRY_GAP * chance(link)) : 0));
    c->owes_hello = with_hello;
    c->answering = fresh;
}

static void work(mavsec_link *link, candidate *c, mavsec_job_kind kind, const uint8_t *message) {
    uint8_t prologue[MAX_PROLOGUE];
    size_t size = prologue_of(prologue, link, c);
    start_noise(link, kind, slot_of(link, c), c->offer.certificate, c->pass.psk, prologue, size, message);
}

void candidate_hear_hello(mavsec_link *link, candidate *c, bool fresh, bool may_proceed) {
    c->heard_at = link->now;
    if (c->refused) return;
    c->fresh |= fresh;
    bool leads_on = fresh && may_proceed && link->initiates;
    if (leads_on || !c->answering) reply(link, c, !leads_on, leads_on); /* an answer that waits for air time is kept */
    if (leads_on && (c->stage == HEARD || c->failures >= (c->stage == KEYED ? FAILED_CONFIRMS : FAILED_REPLIES)))
        work(link, c, MAVSEC_INITIATE, NULL);
}

bool candidate_owns(const mavsec_link *link, const candidate *c, const uint8_t *message) {
    if (c->stage == VACANT || c->refused) return false;
    uint8_t check[CHECK_SIZE];
    check_of(check, link, c, message);
    return mavsec_equal(check, message + 1 + NOISE_SIZE, CHECK_SIZE);
}

void candidate_hear_noise(mavsec_link *link, candidate *c, const uint8_t *message) {
    c->fresh = true;
    c->heard_at = link->now;
    if (is_busy(&link->noise.job)) return;
    if (link->initiates) {
        if (c->stage == INITIATED) work(link, c, MAVSEC_FINISH, message + 1);
        return;
    }
    for (size_t i = 0; i < COUNT(c->answered); i++) {
        if (memcmp(c->answered[i], message + 1 + NOISE_SIZE, CHECK_SIZE)) continue;
        if (!i) reply(link, c, false, true);
        return;
    }
    memcpy(link->noise.check, message + 1 + NOISE_SIZE, CHECK_SIZE);
    work(link, c, MAVSEC_RESPOND, message + 1);
}

void candidate_worked(mavsec_link *link, candidate *c, const mavsec_job *job, bool done) {
    if (!done) {
        c->failures = (uint8_t)(c->failures + (job->kind == MAVSEC_FINISH));
        if (job->kind != MAVSEC_INITIATE) return;
        c->stage = HEARD;
        c->due = NEVER;
        c->answering = false;
        return;
    }
    c->failures = c->tries = 0;
    c->stage = job->kind == MAVSEC_INITIATE ? INITIATED : KEYED;
    if (job->kind != MAVSEC_FINISH) {
        put_bytes(put(c->message, link->initiates ? FIRST : SECOND, 1), job->data, NOISE_SIZE);
        check_of(c->message + 1 + NOISE_SIZE, link, c, c->message);
    }
    if (c->stage != KEYED) return;
    memmove(c->answered + 1, c->answered, sizeof c->answered - CHECK_SIZE);
    memcpy(c->answered[0], link->noise.check, CHECK_SIZE);
    c->secrets = link->noise.secrets;
    c->keyed_at = earlier(c->keyed_at, link->now);
    clock_start(&c->clock, link->initiates, link->now);
    reply(link, c, false, true);
}

size_t candidate_speak(uint8_t *out, const mavsec_link *link, candidate *c, usec retry_at) {
    bool with_hello = says_hello(link, c);
    c->tries = (uint8_t)(c->tries % (UINT8_MAX / HELLO_EVERY * HELLO_EVERY) + 1);
    c->owes_hello = c->answering = false;
    c->due = link->initiates || c->refused ? retry_at : NEVER;
    if (with_hello) return 0;
    if (!link->initiates || c->stage == INITIATED) return (size_t)(put_bytes(out, c->message, WRAPPED_SIZE) - out);
    uint8_t key[32];
    c->failures = (uint8_t)(c->failures + (c->failures < FAILED_CONFIRMS));
    confirm_key(key, c->secrets.send);
    return confirm_write(out, key, &c->clock, link->now);
}
