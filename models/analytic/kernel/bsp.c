#include "models/analytic/kernel/bsp.h"

#include <stdlib.h>

enum { SHARED_CYCLES = 5, L1_CYCLES = 5, L2_CYCLES = 250, MEMORY_CYCLES = 500 };

double bsp_cycles(const BspWork *work)
{
    return work->compute_cycles + SHARED_CYCLES * work->shared_accesses +
           L1_CYCLES * work->l1_hits + L2_CYCLES * work->l2_hits +
           MEMORY_CYCLES * work->memory_accesses;
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The sum of |ratio / lambda - 1| is least at the median of the ratios weighted by themselves. */
double bsp_fit_lambda(double *ratios, size_t count)
{
    qsort(ratios, count, sizeof *ratios, compare_doubles);
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += ratios[i];
    size_t median = 0;
    double below = ratios[0];
    while (median + 1 < count && below < sum / 2)
        below += ratios[++median];
    return ratios[median];
}
