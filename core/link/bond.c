#include "bond.h"

size_t mavsec_bond_memory(void) { return sizeof(mavsec_bond); }

/* The bond itself, else the peer's from an earlier run, else an unused one, else the one that was joined first. */
static mavsec_bond *find(mavsec_bonds *all, uint32_t peer, uint32_t run) {
    mavsec_bond *spare = NULL, *b = all->bonds;
    for (; b < all->bonds + all->count && b->all; b++) {
        if (b->peer == peer && b->run == run) return b;
        bool better = !spare || (spare->peer != peer && (b->peer == peer || b->joined_at < spare->joined_at));
        if (!b->members && better) spare = b;
    }
    return b < all->bonds + all->count && !(spare && spare->peer == peer) ? b : spare;
}

mavsec_bond *bond_join(uint32_t *member, mavsec_bonds *all, uint32_t peer, uint32_t run, usec now) {
    mavsec_bond *b = find(all, peer, run);
    if (!b || b->members == UINT32_MAX) return NULL;
    if (!b->all || b->peer != peer || b->run != run) {
        memset(b, 0, sizeof *b);
        b->peer = peer;
        b->run = run;
        b->works_until = LONG_AGO;
        /* Should this peer return after all, it must not take new frames for those that it has had. */
        b->next = all->numbered + 1;
    }
    b->joined_at = now;
    *member = ~b->members & (b->members + 1);
    b->members |= *member;
    b->all = all;
    return b;
}

uint32_t bond_number(bool *first, mavsec_bond *b, uint32_t member, const uint8_t *frame, size_t size, usec now) {
    uint32_t sum = b->members == member ? 0 : fnv1a(0, frame, size);
    *first = b->last.offered & member || !b->last.offered || b->last.at != now || b->last.digest != sum;
    if (*first) {
        b->last.at = now;
        b->last.digest = sum;
        b->last.offered = 0;
        set_bit(b->arrived, b->next % FRAME_WINDOW, false);
        set_bit(b->taken, b->next % FRAME_WINDOW, false);
        if (precedes(b->all->numbered, b->next)) b->all->numbered = b->next;
        b->next++;
    }
    b->last.offered |= member;
    return b->next - 1;
}
