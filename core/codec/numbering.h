/* Numbers that count up, but of which the link sends some ahead of their turn and drops others. All zeros is fresh. */
#ifndef MVC_NUMBERING_H
#define MVC_NUMBERING_H

#include <string.h>

#include "fixed.h"

#define REMEMBERED 256u
#define LONGEST_RUN 64 /* of used numbers that a guess passes over */

typedef struct {
    uint32_t last, left_off, highest; /* `left_off` is the last one before the latest jump */
    uint32_t used[REMEMBERED / 32];   /* a bit for each of the numbers up to `highest` */
} numbering;

static inline bool is_used(const numbering *n, uint32_t number) {
    return n->highest - number < REMEMBERED && n->used[number % REMEMBERED / 32] >> number % 32 & 1;
}

static inline uint32_t next_unused(const numbering *n, uint32_t after) {
    uint32_t next = after + 1;
    while (is_used(n, next) && next - after < LONGEST_RUN) next++;
    return next;
}

/* `jump` says that the number is not in the run of the last one. */
static inline void use_number(numbering *n, uint32_t number, bool jump) {
    if ((int32_t)(number - n->highest) >= (int32_t)REMEMBERED) {
        memset(n->used, 0, sizeof n->used);
        n->highest = number;
    }
    while ((int32_t)(number - n->highest) > 0) {
        n->highest++;
        n->used[n->highest % REMEMBERED / 32] &= ~(1u << n->highest % 32);
    }
    if (n->highest - number < REMEMBERED) n->used[number % REMEMBERED / 32] |= 1u << number % 32;
    if (jump) n->left_off = n->last;
    n->last = number;
}

#endif
