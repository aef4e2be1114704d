/* Sealing and handshakes are the caller's work, which it may finish at once or later. */
#include "link.h"

mavsec_job_state collect(mavsec_job *job) {
    mavsec_job_state state = job->state;
    if (state == MAVSEC_JOB_WAITING) return MAVSEC_JOB_NONE;
    job->state = MAVSEC_JOB_NONE;
    return job->abandoned ? MAVSEC_JOB_NONE : state;
}

void start_cipher(mavsec_link *link, mavsec_job *job, mavsec_job_kind kind, const uint8_t key[32], uint64_t counter,
                  uint8_t *data, size_t size) {
    *job = (mavsec_job){kind, MAVSEC_JOB_WAITING, .key = key, .counter = counter, .data = data, .size = size};
    link->host.work(link->host.context, job);
}

static void collect_noise(mavsec_link *link) {
    mavsec_job *job = &link->noise.job;
    if (!is_busy(job) || job->state == MAVSEC_JOB_WAITING) return;
    mavsec_job_state state = collect(job);
    if (state != MAVSEC_JOB_NONE && job->slot != REKEY_SLOT)
        candidate_worked(link, &link->handshake.candidates[job->slot], job, state == MAVSEC_JOB_DONE);
    else if (state == MAVSEC_JOB_DONE)
        keys_worked(link, job);
    mavsec_wipe(&link->noise.secrets, sizeof link->noise.secrets);
}

void start_noise(mavsec_link *link, mavsec_job_kind kind, uint8_t slot, const uint8_t *peer, const uint8_t *psk,
                 const uint8_t *prologue, size_t size, const uint8_t *message) {
    mavsec_job *job = &link->noise.job;
    if (is_busy(job)) return;
    if (message) memcpy(link->noise.data, message, NOISE_SIZE);
    *job = (mavsec_job){kind,
                        MAVSEC_JOB_WAITING,
                        .key = psk,
                        .data = link->noise.data,
                        .size = NOISE_SIZE,
                        .peer = peer,
                        .prologue = prologue,
                        .prologue_size = size,
                        .slot = slot,
                        .secrets = (uint8_t *)&link->noise.secrets};
    link->host.work(link->host.context, job);
    collect_noise(link);
}

void collect_late_jobs(mavsec_link *link) {
    collect_noise(link);
    if (link->beacon.job.abandoned) collect(&link->beacon.job);
    if (!link->up) return;
    stream_sealed(link);
    receiver_opened(link);
    if (is_busy(&link->opening.job)) stream_read(link);
}
