/* What all paths to one run of one peer share: the frames' numbers, and the last gate before delivery.
 *
 * Every path is offered every frame, and skips those that the peer has acknowledged on another, so no path has to be
 * found dead before another carries its frames. A bond outlasts its sessions, so that a new handshake doubles none. */
#ifndef LINK_BOND_H
#define LINK_BOND_H

#include "answers.h"
#include "delivery.h"

struct mavsec_bond {
    mavsec_bonds *all; /* NULL while it is unused */
    uint32_t peer, run;
    uint32_t members; /* a bit for each path */
    usec joined_at;
    usec works_until; /* some path that is no standby is being answered */
    uint32_t next;    /* frames are numbered as they enter */
    struct {
        usec at;
        uint32_t digest, offered;
    } last;
    uint8_t arrived[FRAME_WINDOW / 8], taken[FRAME_WINDOW / 8];
    delivery delivery;
    answers answers;
};

/* Sets `*member` to the path's bit. NULL if every bond is in use. */
mavsec_bond *bond_join(uint32_t *member, mavsec_bonds *all, uint32_t peer, uint32_t run, usec now);

/* The paths are given a frame one after another, at one time. Given twice to one path, it was meant twice.
 * `*first` says whether this path is the first to be given it. */
uint32_t bond_number(bool *first, mavsec_bond *b, uint32_t member, const uint8_t *frame, size_t size, usec now);

/* Whether the peer would still take a frame of this number. */
static inline bool bond_in_reach(const mavsec_bond *b, uint32_t number) { return b->next - number < FRAME_WINDOW; }

static inline bool bond_has_arrived(const mavsec_bond *b, uint32_t n) { return bit(b->arrived, n % FRAME_WINDOW); }
static inline void bond_arrived(mavsec_bond *b, uint32_t number) {
    if (bond_in_reach(b, number)) set_bit(b->arrived, number % FRAME_WINDOW, true);
}

/* A transfer is not worth sending twice: each part goes on the path that first has room. */
static inline bool bond_is_taken(const mavsec_bond *b, uint32_t number) { return bit(b->taken, number % FRAME_WINDOW); }
static inline void bond_take(mavsec_bond *b, uint32_t number) { set_bit(b->taken, number % FRAME_WINDOW, true); }

#endif
