#include "delivery.h"

bool delivery_has_seen(const delivery *d, uint32_t number) {
    if (!d->started || precedes(d->highest, number)) return false;
    return d->highest - number >= FRAME_WINDOW || bit(d->seen, number % FRAME_WINDOW);
}

static void mark(delivery *d, uint32_t number) {
    if (!d->started || (precedes(d->highest, number) && number - d->highest >= FRAME_WINDOW)) {
        memset(d->seen, 0, sizeof d->seen);
        d->orders = 0;
        d->highest = number;
        d->forgotten = number - FRAME_WINDOW;
        d->started = true;
    }
    while (precedes(d->highest, number)) set_bit(d->seen, ++d->highest % FRAME_WINDOW, false);
    set_bit(d->seen, number % FRAME_WINDOW, true);
    if (d->highest - d->forgotten > FRAME_WINDOW) d->forgotten = d->highest - FRAME_WINDOW;
}

bool delivery_admit(delivery *d, const uint8_t *frame, const meaning *is, uint32_t number) {
    mark(d, number);
    uint64_t order = order_of(is, frame);
    if (!order) return true;
    size_t place = 0;
    while (place < d->orders && d->order[place] != order) place++;
    if (place < d->orders) {
        /* Ages, unlike numbers, still compare after an order has been silent for two billion frames. */
        if (d->highest - d->newest[place] < d->highest - number) return false;
    } else if (precedes(number, d->forgotten) && (is->is_signed || is->id != ID_PARAM_VALUE)) {
        return false; /* a list of parameters has more names than there are places, and may come by several paths */
    } else if (d->orders < ORDERS) {
        d->orders++;
    } else {
        place = 0;
        for (size_t i = 1; i < ORDERS; i++)
            if (d->highest - d->newest[i] > d->highest - d->newest[place]) place = i;
        if (precedes(d->forgotten, d->newest[place])) d->forgotten = d->newest[place];
    }
    d->order[place] = order;
    d->newest[place] = number;
    return true;
}
