#include "models/analytic/learner.h"

#include <libsvm/svm.h>
#include <math.h>
#include <string.h>

#define SUPPORT_VECTOR_COST 10.0
#define SUPPORT_VECTOR_TUBE 0.01
#define LEAST_DEVIATION 1e-9

const char *const learner_names[LEARNERS] = {"linear", "support_vector", "random_forest"};

Samples samples_new(size_t rows, size_t columns)
{
    size_t values = rows * columns;
    return (Samples){rows, columns, g_new0(double, values + 1), g_new0(double, rows + 1),
                     g_new0(const void *, rows + 1)};
}

void samples_clear(Samples *samples)
{
    g_free(samples->features);
    g_free(samples->targets);
    g_free(samples->sources);
}

static struct svm_node *nodes_of(const Samples *samples)
{
    struct svm_node *nodes = g_new(struct svm_node, samples->rows * (samples->columns + 1));
    struct svm_node *node = nodes;
    for (size_t row = 0; row < samples->rows; row++) {
        for (size_t i = 0; i < samples->columns; i++)
            *node++ = (struct svm_node){(int)i + 1, samples_row(samples, row)[i]};
        *node++ = (struct svm_node){.index = -1};
    }
    return nodes;
}

static void print_nothing(const char *text G_GNUC_UNUSED)
{
}

void support_vector_predict(const Samples *training, Samples *queries)
{
    g_autofree struct svm_node *nodes = nodes_of(training), *query_nodes = nodes_of(queries);
    g_autofree struct svm_node **rows = g_new(struct svm_node *, training->rows);
    for (size_t row = 0; row < training->rows; row++)
        rows[row] = nodes + row * (training->columns + 1);
    struct svm_parameter parameters = {.svm_type = EPSILON_SVR,
                                       .kernel_type = RBF,
                                       .gamma = 0.1 / (double)training->columns,
                                       .cache_size = 64,
                                       .eps = 1e-3,
                                       .C = SUPPORT_VECTOR_COST,
                                       .p = SUPPORT_VECTOR_TUBE,
                                       .shrinking = 1};
    svm_set_print_string_function(print_nothing);
    struct svm_model *model =
        svm_train(&(struct svm_problem){(int)training->rows, training->targets, rows}, &parameters);
    for (size_t row = 0; row < queries->rows; row++)
        queries->targets[row] = svm_predict(model, query_nodes + row * (queries->columns + 1));
    svm_free_and_destroy_model(&model);
}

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
