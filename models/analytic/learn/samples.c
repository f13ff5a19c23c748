#include "models/analytic/learn/samples.h"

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
