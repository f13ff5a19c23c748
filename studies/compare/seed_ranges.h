/* The range that a run's figure covers over seeds: from its own `spread`, and from the runs that
 * differ from it only on a seed axis. */
#pragma once

#include "studies/sweep/run_set.h"

typedef struct {
    double least, most;
} SeedRange;

typedef struct SeedRanges SeedRanges;

SeedRanges *seed_ranges_new(const RunSet *set);
void seed_ranges_free(SeedRanges *ranges);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SeedRanges, seed_ranges_free)

/* With one seed, both ends are the run's own figure. */
SeedRange seed_range_of(const SeedRanges *ranges, size_t row, const char *metric);

static inline bool seed_ranges_overlap(SeedRange a, SeedRange b)
{
    return a.least <= b.most && b.least <= a.most;
}
