#include "models/analytic/learn/learner.h"

#include "models/analytic/learn/forest.h"
#include "models/analytic/learn/ridge.h"
#include "models/analytic/learn/support_vector.h"

#include <math.h>
#include <string.h>

#define LEAST_DEVIATION 1e-9

const char *const learner_names[LEARNERS] = {"linear", "support_vector", "random_forest"};

typedef struct {
    double mean, deviation;
} Scale;

static Scale scale_of(const double *values, size_t count, size_t stride)
{
    Scale scale = {0};
    for (size_t i = 0; i < count; i++)
        scale.mean += values[i * stride] / (double)count;
    for (size_t i = 0; i < count; i++)
        scale.deviation += pow(values[i * stride] - scale.mean, 2) / (double)count;
    scale.deviation = sqrt(scale.deviation);
    return scale;
}

/* What never varied in training says nothing about a query. */
static void standardise(const double *from, double *to, size_t count, size_t stride, Scale scale)
{
    for (size_t i = 0; scale.deviation > LEAST_DEVIATION && i < count * stride; i += stride)
        to[i] = (from[i] - scale.mean) / scale.deviation;
}

void learner_predict(Learner learner, const Samples *training, Samples *queries)
{
    static void (*const methods[LEARNERS])(const Samples *, Samples *) = {
        linear_predict, support_vector_predict, forest_predict};
    size_t columns = training->columns;
    g_auto(Samples) known = samples_new(training->rows, columns);
    g_auto(Samples) asked = samples_new(queries->rows, columns);
    for (size_t i = 0; i < columns; i++) {
        Scale scale = scale_of(training->features + i, training->rows, columns);
        standardise(training->features + i, known.features + i, known.rows, columns, scale);
        standardise(queries->features + i, asked.features + i, asked.rows, columns, scale);
    }
    Scale scale = scale_of(training->targets, training->rows, 1);
    standardise(training->targets, known.targets, known.rows, 1, scale);
    memcpy(known.sources, training->sources, known.rows * sizeof *known.sources);
    if (columns)
        methods[learner](&known, &asked);
    for (size_t row = 0; row < queries->rows; row++)
        queries->targets[row] = scale.mean + asked.targets[row] * scale.deviation;
}
