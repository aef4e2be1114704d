#include "tray.h"

#include <string.h>

void tray_deliver(void *context, const uint8_t *frame, size_t size) {
    tray *t = context;
    if (t->count == TRAY_FRAMES || size > TRAY_BYTES - t->size) t->spill(t);
    if (t->count == TRAY_FRAMES || size > TRAY_BYTES - t->size) return; /* its owner has failed */
    mavsec_contact contact;
    mavsec_link_contact(&contact, t->link);
    memcpy(t->bytes + t->size, frame, size);
    t->ends[t->count] = (uint32_t)(t->size += size);
    t->places[t->count++] = contact.number;
}
