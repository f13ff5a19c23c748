/* A distribution of whole numbers, in fixed room. Values below 16 have a bucket each, and each
 * doubling after that has eight. */
#pragma once

#include <jansson.h>
#include <stdint.h>

enum { HISTOGRAM_STEP_BITS = 3, HISTOGRAM_BUCKETS = 62 << HISTOGRAM_STEP_BITS };

typedef struct {
    uint64_t count, most;
    double sum;
    uint64_t buckets[HISTOGRAM_BUCKETS];
} Histogram;

void histogram_add(Histogram *histogram, uint64_t value);

/* `count`; `mean`, `median`, `p90`, `p99` and `most`, each with the suffix; and `buckets`, which
 * lists the least value, the greatest and the count of each that is not empty. */
json_t *histogram_json(const Histogram *histogram, const char *suffix);
