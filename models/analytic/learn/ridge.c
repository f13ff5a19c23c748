#include "models/analytic/learn/ridge.h"

#include <lapacke.h>
#include <math.h>
#include <stdbool.h>

enum { MOST_FOLDS = 10 };

/* Solves the normal equations without one machine's rows. The intercept is the last weight. */
static double *fit(const Samples *training, const void *left_out, double pull)
{
    size_t size = training->columns + 1;
    g_autofree double *products = g_new0(double, size *size);
    double *weights = g_new0(double, size);
    for (size_t row = 0; row < training->rows; row++) {
        const double *features = samples_row(training, row);
        for (size_t i = 0; (!left_out || training->sources[row] != left_out) && i < size; i++) {
            double value = i < training->columns ? features[i] : 1;
            weights[i] += value * training->targets[row];
            for (size_t j = 0; j < i; j++)
                products[i * size + j] += value * features[j];
            products[i * size + i] += value * value + (i < training->columns ? pull : 0);
        }
    }
    LAPACKE_dposv(LAPACK_ROW_MAJOR, 'L', (int)size, 1, products, (int)size, weights, 1);
    return weights;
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
