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

/* The linear model around a fit, from which fits to fewer rows follow with no further runs. */
typedef struct FitSlopes FitSlopes;

/* The problem's limits must outlive the result. */
FitSlopes *fit_slopes_measure(const FitProblem *problem, const double *values, GError **error);
void fit_slopes_free(FitSlopes *slopes);

bool fit_slopes_move_row(const FitSlopes *slopes, unsigned row);

/* Among equal fits to the rows that are not left out, it takes the one nearest `guesses`. */
void fit_slopes_solve_without(FitSlopes *slopes, const bool *left_out, const double *guesses,
                              double *values);
