#include "bytes.h"
#include "link.h"

void keys_start(keyring *k, const secrets *first, usec now) {
    *k = (keyring){.now = *first, .receives = {true}, .keyed_at = now, .tried_at = LONG_AGO};
    memcpy(k->receiving[0], first->receive, 32);
    mavsec_wipe(k->now.receive, 32);
}

void keys_used(mavsec_link *link, bool phase, bool in_stream) {
    keyring *k = &link->session.keys;
    k->uses++;
    if (k->renewing && phase != k->confirmed_phase) {
        k->now = k->next;
        mavsec_wipe(&k->next, sizeof k->next);
        k->phase = k->confirmed_phase = phase;
        k->renewing = k->asked = false;
        k->keyed_at = link->now;
        k->tried_at = LONG_AGO;
        k->uses = 0;
        link->session.writer.must_report = true;
        count(&link->meter, MAVSEC_REKEYS, 1);
        tell(link, MAVSEC_REKEYED, NULL, 0);
    }
    if (in_stream && phase == k->confirmed_phase && !k->renewing) {
        mavsec_wipe(k->receiving[!phase], 32);
        k->receives[!phase] = false;
    }
}

static void work(mavsec_link *link, mavsec_job_kind kind, const uint8_t *message) {
    session *s = &link->session;
    uint8_t prologue[64], *end = put_bytes(put_bytes(prologue, LABEL("mavsec rekey")), s->keys.now.transcript, 32);
    start_noise(link, kind, REKEY_SLOT, s->peer, s->psk, prologue, (size_t)(end - prologue), message);
}

void keys_poll(mavsec_link *link) {
    session *s = &link->session;
    keyring *k = &s->keys;
    bool worn =
        secs(link->now - k->keyed_at) >= link->settings.rekey_seconds || k->uses >= link->settings.rekey_records;
    if (!(worn || k->asked) || k->renewing || link->now - k->tried_at < us(REKEY_RETRY) || is_busy(&link->noise.job))
        return;
    if (k->tried_at != LONG_AGO && s->flight.answered_at < k->tried_at) return; /* the last try is still under way */
    k->tried_at = link->now;
    k->initiated = false;
    if (link->initiates)
        work(link, MAVSEC_INITIATE, NULL);
    else
        messages_add(link, REKEY, NULL, 0);
}

void keys_hear(mavsec_link *link, const uint8_t *message, size_t size) {
    keyring *k = &link->session.keys;
    if (!size)
        k->asked = link->initiates;
    else if (size == NOISE_SIZE && (!link->initiates || k->initiated))
        work(link, link->initiates ? MAVSEC_FINISH : MAVSEC_RESPOND, message);
}

void keys_worked(mavsec_link *link, const mavsec_job *job) {
    keyring *k = &link->session.keys;
    k->initiated = job->kind == MAVSEC_INITIATE;
    if (job->kind != MAVSEC_FINISH) messages_add(link, REKEY, job->data, NOISE_SIZE);
    if (job->kind == MAVSEC_INITIATE) return;
    k->next = link->noise.secrets;
    memcpy(k->receiving[!k->confirmed_phase], k->next.receive, 32);
    mavsec_wipe(k->next.receive, 32);
    k->receives[!k->confirmed_phase] = k->renewing = true;
    if (job->kind != MAVSEC_FINISH) return;
    k->phase = !k->confirmed_phase;
    link->session.writer.must_report = true;
}
