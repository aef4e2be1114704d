/* Gathers what a link delivers, which spares a call into Python for each frame. */
#ifndef MAVSEC_TRAY_H
#define MAVSEC_TRAY_H

#include "mavsec_link.h"

#define TRAY_FRAMES 128
#define TRAY_BYTES 8192

/* It is the link's `context`. Its owner empties it by zeroing `size` and `count`. */
typedef struct tray {
    void *owner;
    mavsec_link *link;
    void (*spill)(void *context); /* must empty it */
    size_t size, count;
    uint32_t ends[TRAY_FRAMES], places[TRAY_FRAMES];
    uint8_t bytes[TRAY_BYTES];
} tray;

/* A link's `deliver`. */
void tray_deliver(void *context, const uint8_t *frame, size_t size);

#endif
