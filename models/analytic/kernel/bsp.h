/* Amaris's BSP model of a GPU kernel (HiPC 2015): time = cycles / (clock x cores x lambda). The
 * constant lambda absorbs coalescing, conflicts and overlap, and comes from measured times. */
#pragma once

#include <stddef.h>

/* Sums over all threads. */
typedef struct {
    double compute_cycles, shared_accesses;
    double l1_hits, l2_hits, memory_accesses;
} BspWork;

double bsp_cycles(const BspWork *work);

/* Each ratio is a time predicted with lambda = 1, over the measured time. Returns the lambda with
 * the least mean relative error. Sorts the ratios. */
double bsp_fit_lambda(double *ratios, size_t count);
