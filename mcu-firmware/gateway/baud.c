#include "baud.h"

#define DWELL 1200000     /* microseconds, which hold a whole heartbeat */
#define GONE 5000000      /* before a baud that has worked is given up */
#define ENOUGH_NOISE 900u /* bytes, which at the right baud hold a whole frame */

/* The likeliest first. */
static const uint32_t COMMON[] = {57600, 921600, 115200, 460800, 230400, 500000, 256000, 38400, 19200};

void baud_start(baud_search *s, uint32_t last, mavsec_time now) {
    *s = (baud_search){.baud = last ? last : COMMON[0], .since = now};
}

void baud_confirm(baud_search *s, mavsec_time now) { *s = (baud_search){.baud = s->baud, .since = now, .found = true}; }

bool baud_doubt(baud_search *s, size_t noise, mavsec_time now) {
    s->noise += noise;
    bool waited = now - s->since >= (s->found ? GONE : DWELL);
    if (!s->noise || !(waited || (!s->found && s->noise >= ENOUGH_NOISE))) return false;
    uint32_t next;
    while ((next = COMMON[s->tried++ % (sizeof COMMON / sizeof *COMMON)]) == s->baud) continue;
    *s = (baud_search){.baud = next, .tried = s->tried, .since = now};
    return true;
}
