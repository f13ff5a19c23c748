/* Fits positive parameters of a costly, slightly noisy model, so that its ratios to what was
 * measured come near 1.
 *
 * Times are close to linear in costs. So each round measures the slopes with one run a parameter,
 * and NLopt solves the linear model within a trusted range, which takes some tens of runs where a
 * direct search takes many hundreds. */
#pragma once

#include "sim/error.h"

enum { FIT_ROUNDS = 8 };

typedef struct {
    unsigned parameters, rows;
    const double *least, *most; /* of each parameter */
    bool (*model)(void *user, const double *parameters, double *ratios, GError **error);
    void *user;
} FitProblem;

/* `values` holds the start, and then the best found. Sets `matters` for each parameter that
 * changed some ratio. */
bool fit_solve(const FitProblem *problem, double *values, bool *matters, GError **error);
