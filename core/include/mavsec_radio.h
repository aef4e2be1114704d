/* Takes a SiK's own status frames out of the data that it received, where one would split a unit in two. */
#ifndef MAVSEC_RADIO_H
#define MAVSEC_RADIO_H

#include <stddef.h>
#include <stdint.h>

#define SIK_SHORTEST_REPORT 17
#define SIK_LONGEST_REPORT 21

/* In the units of RADIO_STATUS. Anyone in range can forge it. */
typedef struct {
    uint16_t errors, repaired;
    uint8_t rssi, remote_rssi, txbuf, noise, remote_noise;
} sik_report;

/* All zeros is a fresh one. */
typedef struct {
    uint8_t held[SIK_LONGEST_REPORT];
    uint8_t held_count;
    size_t reports; /* that the last call found */
} sik_filter;

/* Returns the size of what came over the air. `out` needs room for SIK_LONGEST_REPORT bytes more than `size`, and
 * `reports` for one in each SIK_SHORTEST_REPORT of those.
 *
 * Bytes are held back only while they could be a report's start. That needs no timer: a unit ends in a zero, so more
 * follows a last byte of 0xFD or 0xFE. The rare unit whose last three bytes or more look like a header waits for the
 * next, as if it had been lost. */
size_t sik_strip(uint8_t *out, sik_report *reports, sik_filter *filter, const uint8_t *bytes, size_t size);

#endif
