/* Codes which cell of an evenly spaced row holds a value, by halving the row under several estimates of where it is. */
#ifndef MVC_RESIDUAL_H
#define MVC_RESIDUAL_H

#include "channel.h"
#include "mixer.h"

/* Cell n is centred on origin + n * step. */
typedef struct {
    int64_t origin, step;
    bool discrete; /* the value is a cell's centre, and is not in the cell of the channel's last value */
} lattice;

/* `stir` is by how much, as a logarithm, the frame's earlier fields missed their predictions more than usual. */
int64_t mvc_code_cell(mixer *mix, channel *c, const forecast *made, lattice row, int stir, int64_t cell);

/* The log odds that the value has left the cell of the last one, by the best predictor. */
int mvc_odds_of_change(const channel *c, const forecast *made, int64_t step);

#endif
