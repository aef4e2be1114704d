/* Running least squares: predicts a number as a weighted sum of features. All zeros is a fresh one. */
#ifndef MVC_REGRESS_H
#define MVC_REGRESS_H

#include "fixed.h"

enum { OF_STEP, OF_BEND, OF_MEAN, OF_SOURCE, OF_GUIDE, OF_TREND, FEATURES };

typedef struct {
    int32_t moment[FEATURES * (FEATURES + 3) / 2]; /* of the features with each other, and with the target */
    int32_t weight[FEATURES];                      /* in 1/65536 */
} regression;

int64_t mvc_regress_predict(const regression *r, const int64_t feature[FEATURES]);

/* `usual` is the logarithm of the target's usual size. */
void mvc_regress_learn(regression *r, const int64_t feature[FEATURES], int64_t target, int usual);

/* Forgets a feature, whose meaning has changed. */
void mvc_regress_forget(regression *r, int feature);

#endif
