/* Finds the baud of an autopilot that is heard only as noise. A silent line is left as it is. */
#ifndef GATEWAY_BAUD_H
#define GATEWAY_BAUD_H

#include "hardware.h"

typedef struct {
    uint32_t baud;
    size_t tried, noise;
    mavsec_time since; /* the last frame, or the last change */
    bool found;
} baud_search;

/* `last` is the baud that was found before this start, or 0. */
void baud_start(baud_search *s, uint32_t last, mavsec_time now);

/* Takes a frame whose checksum proves the baud. */
void baud_confirm(baud_search *s, mavsec_time now);

/* Takes a count of bytes that were no such frame. True if `baud` has changed. */
bool baud_doubt(baud_search *s, size_t noise, mavsec_time now);

#endif
