/* Random choices that are functions of a counter, so that any warp can make its own with no table
 * and no shared state. */
#pragma once

#include "sim/random.h"

/* Uniform in [0, 1). */
static inline double sample_fraction(uint64_t hash)
{
    return (double)(hash >> 11) * 0x1p-53;
}

/* The counter of a launch's first thread. Launches and seeds use separate stretches. */
uint64_t sample_first_counter(uint64_t seed, uint64_t launch, uint64_t threads);

/* Uniform in [0, count). */
uint64_t sample_uniform(uint64_t counter, uint64_t count);

/* Where a seeded shuffle of [0, count) puts `index`. */
uint64_t sample_shuffled(uint64_t seed, uint64_t index, uint64_t count);

/* Ranks from 0, of which rank r has a chance proportional to 1 / (r + 1)^skew. */
typedef struct {
    uint64_t ranks;
    double skew, least_area, most_area;
} Zipf;

Zipf zipf_new(uint64_t ranks, double skew);
uint64_t sample_zipf(const Zipf *zipf, uint64_t counter);
