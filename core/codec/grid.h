/* Notices when a field uses only some of its values: integers in steps, and floats that are short decimals or lack
 * their low bits. */
#ifndef MVC_GRID_H
#define MVC_GRID_H

#include "channel.h"

#define MAX_SLIP 2 /* floats by which a decimal may miss, from rounding in the sender's arithmetic */

typedef struct {
    int64_t step; /* 0 if there is no grid coarser than the field's own */
    bool decimal;
} grid;

/* `grain` is the distance between the field's own values, where the next one is expected. */
grid mvc_grid(const channel *c, int64_t grain);

/* By how many floats these bits miss the nearest multiple of `step`. */
int32_t mvc_grid_slip(uint32_t bits, int64_t value, int64_t step);

/* Call it before the channel learns the value. */
void mvc_grid_learn(channel *c, uint64_t bits, int64_t value);

#endif
