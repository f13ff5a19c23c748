/* Series of amounts against time, in a fixed number of bins that double in width as time passes. */
#pragma once

#include <stdint.h>

enum { TIME_BINS = 128 };

typedef struct {
    uint64_t bin_ns;
    unsigned series_count;
    uint64_t **series; /* TIME_BINS amounts each, or null while nothing was added */
} TimeHistogram;

TimeHistogram time_histogram_new(unsigned series_count);
void time_histogram_clear(TimeHistogram *histogram);

void time_histogram_add(TimeHistogram *histogram, unsigned series, uint64_t time_ns,
                        uint64_t amount);

/* Widens the bins until they hold this time. */
void time_histogram_reach(TimeHistogram *histogram, uint64_t time_ns);
