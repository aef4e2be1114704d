/* Codes an error that is noise, in few questions: which side of the prediction it is on, which band of multiples of the
 * usual error holds it, and then raw where it lies in the band. */
#ifndef MVC_BAND_H
#define MVC_BAND_H

#include "channel.h"
#include "mixer.h"

/* `error` is in cells of `step`. `stir` is as for mvc_code_cell. */
int64_t mvc_code_band(mixer *mix, channel *c, const forecast *made, int64_t step, int stir, int64_t error);

#endif
