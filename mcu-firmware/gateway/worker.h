/* Does the link's sealing and handshakes, each at once. */
#ifndef GATEWAY_WORKER_H
#define GATEWAY_WORKER_H

#include "entropy.h"
#include "storage.h"

typedef struct {
    const provision *keys;
    entropy *entropy;
    mavsec_keypair own;
    mavsec_noise initiations[MAVSEC_MAX_CANDIDATES + 1];
} worker;

void worker_start(worker *w, const provision *keys, entropy *e);
void worker_do(worker *w, mavsec_job *job);

#endif
