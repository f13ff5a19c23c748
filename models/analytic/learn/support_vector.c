#include "models/analytic/learn/support_vector.h"

#include <libsvm/svm.h>

#define SUPPORT_VECTOR_COST 10.0
#define SUPPORT_VECTOR_TUBE 0.01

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
