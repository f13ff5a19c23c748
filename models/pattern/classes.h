/* The metrics of an access pattern, and the classes that they fall into. `umsim analyze` measures
 * them on a trace, and the accord policy estimates them from what a driver sees. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    PAGE_TOUCHED,
    PAGE_WRITTEN,
    PAGE_SHARED,        /* more than one GPU has touched it */
    PAGE_INVALIDATED,   /* written while another GPU could have held a copy */
    PAGE_CONTENDED,     /* written, and used by several GPUs, within one launch */
    PAGE_BACK_FROM_CPU, /* the CPU touched it between two visits */
    PAGE_MARKS
} PageMark;

typedef enum {
    SPATIAL_UNUSED,
    SPATIAL_LINEAR,
    SPATIAL_TILED,
    SPATIAL_STRIDED,
    SPATIAL_RANDOM
} SpatialClass;

typedef enum {
    SHARING_PRIVATE,
    SHARING_WITH_CPU,
    SHARING_READ,
    SHARING_MIGRATORY,
    SHARING_WRITE
} SharingClass;

typedef struct {
    double density, page_density, leaf_density;
    double span, span_bytes;
    double linearity, regularity, pages_per_access;
    double duplication, repetition;
    SpatialClass spatial;
    bool is_reused;
} PatternMetrics;

/* Sets `spatial` and `is_reused` from the other metrics. Prefetching hides most of a dense sweep
 * from the driver, so only one who sees every access can call a pattern strided. */
void pattern_classify(PatternMetrics *metrics, bool sees_every_access);

const char *pattern_class_name(const PatternMetrics *metrics);

/* From the `pages` of an allocation or of some counts. */
SharingClass sharing_class(const uint64_t pages[PAGE_MARKS]);
extern const char *const sharing_class_names[];

static inline double share_of(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

/* Of the visits that begin a stay in a place, the share that are returns to it. */
static inline double repetition_of(uint64_t returns, uint64_t first_touches)
{
    return share_of(returns, returns + first_touches);
}
