/* Reuse distances: how many other items were touched since an item last was. An LRU memory of C
 * items misses exactly the first touches and the distances of C or more (Mattson et al., 1970). */
#pragma once

#include "sim/units.h"

#define REUSE_FIRST_TOUCH UINT32_MAX

/* Items are small, dense numbers, and cost about five bytes each. Zeroed is empty. */
typedef struct {
    uint32_t *stamps;    /* by item: when it was last touched, or 0 */
    uint64_t *live;      /* a bit for each stamp that some item holds */
    uint32_t *word_sums; /* a Fenwick tree over the words of `live` before the current one */
    uint32_t item_capacity, words, now;
    uint32_t count, peak_count; /* items held */
} ReuseStack;

void reuse_stack_clear(ReuseStack *stack);

/* Returns the item's distance, or REUSE_FIRST_TOUCH. */
uint32_t reuse_stack_touch(ReuseStack *stack, uint32_t item);
void reuse_stack_forget(ReuseStack *stack, uint32_t item);

/* Exact below 64, and then in 32 buckets to a doubling. Zeroed is empty. */
typedef struct {
    uint64_t first_touches, reuses;
    uint64_t *buckets;
    uint32_t bucket_count;
} ReuseHistogram;

void reuse_histogram_clear(ReuseHistogram *histogram);
void reuse_histogram_add(ReuseHistogram *histogram, uint32_t distance);
void reuse_histogram_merge(ReuseHistogram *into, const ReuseHistogram *from);

/* First touches included. Interpolated if the capacity falls inside a bucket. */
double reuse_histogram_misses(const ReuseHistogram *histogram, uint64_t capacity);

/* A capacity, the least to within a bucket, at which this share of the reuses hit. 0 with none. */
uint64_t reuse_histogram_capacity_for(const ReuseHistogram *histogram, double share);
