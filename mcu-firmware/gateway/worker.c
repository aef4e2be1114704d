#include "worker.h"

#include <string.h>

#define TAG 16
#define MESSAGE 48

void worker_start(worker *w, const provision *keys, entropy *e) {
    w->keys = keys;
    w->entropy = e;
    memcpy(w->own.secret, keys->private_key, sizeof w->own.secret);
    mavsec_public_key(w->own.public_key, w->own.secret);
}

static bool cipher(mavsec_job *job) {
    uint8_t nonce[12] = {0};
    for (size_t i = 0; i < 8; i++) nonce[11 - i] = (uint8_t)(job->counter >> 8 * i);
    if (job->kind == MAVSEC_SEAL) {
        mavsec_aead_seal(job->data, job->key, nonce, NULL, 0, job->data, job->size);
        job->size += TAG;
        return true;
    }
    if (!mavsec_aead_open(job->data, job->key, nonce, NULL, 0, job->data, job->size)) return false;
    job->size -= TAG;
    return true;
}

static bool begin(mavsec_noise *noise, const worker *w, const mavsec_job *job) {
    uint8_t peer[32];
    if (!mavsec_certified_key(peer, w->keys->fleet_key, job->peer)) return false;
    mavsec_noise_start(noise, &mavsec_dh_fourq, job->kind == MAVSEC_INITIATE, &w->own, peer, job->key, job->prologue,
                       job->prologue_size);
    return true;
}

static bool read_message(mavsec_noise *noise, const mavsec_job *job) {
    return mavsec_noise_read(NULL, noise, job->data, MESSAGE);
}

/* The ephemeral key comes from the comb. A safe table for BPV would take 32 KiB that the queue needs, to save 0.2 ms.
 */
static bool write_message(mavsec_job *job, mavsec_noise *noise, const uint8_t drawn[32]) {
    mavsec_keypair ephemeral;
    mavsec_generate_key(&ephemeral, drawn);
    bool written = mavsec_noise_write(job->data, noise, &ephemeral, NULL, 0);
    mavsec_wipe(&ephemeral, sizeof ephemeral);
    return written;
}

static bool split(mavsec_job *job, mavsec_noise *noise) {
    return mavsec_noise_split((mavsec_session *)job->secrets, noise);
}

static bool shake(worker *w, mavsec_job *job) {
    mavsec_noise *kept = &w->initiations[job->slot], noise;
    uint8_t drawn[32];
    if (job->kind == MAVSEC_FINISH) return read_message(kept, job) && split(job, kept);
    bool done = entropy_draw(drawn, w->entropy);
    if (job->kind == MAVSEC_INITIATE)
        done = done && begin(kept, w, job) && write_message(job, kept, drawn);
    else
        done = done && begin(&noise, w, job) && read_message(&noise, job) && write_message(job, &noise, drawn) &&
               split(job, &noise);
    mavsec_wipe(drawn, sizeof drawn);
    mavsec_wipe(&noise, sizeof noise);
    return done;
}

void worker_do(worker *w, mavsec_job *job) {
    bool done = job->kind == MAVSEC_SEAL || job->kind == MAVSEC_OPEN ? cipher(job) : shake(w, job);
    job->state = done ? MAVSEC_JOB_DONE : MAVSEC_JOB_FAILED;
}
