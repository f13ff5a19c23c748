#include "models/analytic/learn/ridge.h"

#include <math.h>
#include <nlopt.h>
#include <stdbool.h>

enum { MOST_FOLDS = 10, MOST_EVALUATIONS = 10000 };

/* The normal equations, products x weights = moments. */
typedef struct {
    const double *products; /* symmetric; only its lower triangle is filled */
    const double *moments;
} Equations;

/* A convex quadratic whose least value lies at the equations' solution. */
static double quadratic(unsigned size, const double *weights, double *gradient, void *user)
{
    const Equations *equations = user;
    double value = 0;
    for (size_t i = 0; i < size; i++) {
        double row = 0;
        for (size_t j = 0; j < size; j++)
            row += equations->products[MAX(i, j) * size + MIN(i, j)] * weights[j];
        value += (row / 2 - equations->moments[i]) * weights[i];
        if (gradient)
            gradient[i] = row - equations->moments[i];
    }
    return value;
}

/* The search goes on until rounding stops it, which NLopt may report as a failure. It leaves the
 * best weights that it found in any case, and all zeros predict the mean. */
static double *solve(Equations equations, size_t size)
{
    double *weights = g_new0(double, size), least = 0;
    nlopt_opt search = nlopt_create(NLOPT_LD_SLSQP, (unsigned)size);
    nlopt_set_min_objective(search, quadratic, &equations);
    nlopt_set_xtol_rel(search, 1e-12);
    nlopt_set_maxeval(search, MOST_EVALUATIONS);
    nlopt_optimize(search, weights, &least);
    nlopt_destroy(search);
    return weights;
}

/* Solves the normal equations without one machine's rows. The intercept is the last weight. */
static double *fit(const Samples *training, const void *left_out, double pull)
{
    size_t size = training->columns + 1;
    g_autofree double *products = g_new0(double, size *size);
    g_autofree double *moments = g_new0(double, size);
    for (size_t row = 0; row < training->rows; row++) {
        const double *features = samples_row(training, row);
        for (size_t i = 0; (!left_out || training->sources[row] != left_out) && i < size; i++) {
            double value = i < training->columns ? features[i] : 1;
            moments[i] += value * training->targets[row];
            for (size_t j = 0; j < i; j++)
                products[i * size + j] += value * features[j];
            products[i * size + i] += value * value + (i < training->columns ? pull : 0);
        }
    }
    return solve((Equations){products, moments}, size);
}

static double apply(const double *weights, const Samples *samples, size_t row)
{
    double sum = weights[samples->columns];
    for (size_t i = 0; i < samples->columns; i++)
        sum += weights[i] * samples_row(samples, row)[i];
    return sum;
}

static double held_out_error(const Samples *training, const void *const *machines, size_t count,
                             double pull)
{
    double sum = 0;
    for (size_t i = 0; count > 1 && i < count; i++) {
        g_autofree double *weights = fit(training, machines[i], pull);
        for (size_t row = 0; row < training->rows; row++)
            if (training->sources[row] == machines[i])
                sum += fabs(apply(weights, training, row) - training->targets[row]);
    }
    return sum;
}

void linear_predict(const Samples *training, Samples *queries)
{
    const void *machines[MOST_FOLDS];
    size_t count = 0;
    for (size_t row = 0; row < training->rows && count < MOST_FOLDS; row++) {
        bool is_new = true;
        for (size_t i = 0; i < count; i++)
            is_new &= machines[i] != training->sources[row];
        if (is_new)
            machines[count++] = training->sources[row];
    }
    double best_pull = 0, least_error = HUGE_VAL;
    for (int exponent = -5; exponent <= 1; exponent++) {
        double pull = pow(10, exponent), error = held_out_error(training, machines, count, pull);
        if (error < least_error) {
            least_error = error;
            best_pull = pull;
        }
    }
    g_autofree double *weights = fit(training, NULL, best_pull);
    for (size_t row = 0; row < queries->rows; row++)
        queries->targets[row] = apply(weights, queries, row);
}
