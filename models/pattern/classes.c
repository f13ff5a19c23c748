#include "classes.h"

/* The first is the threshold of Forest (ISCA 2025); the others are this project's own. */
#define LEAST_LINEARITY 0.8
#define LEAST_REGULARITY 0.6
#define LEAST_DENSITY 0.5
#define LEAST_REPETITION (1.0 / 3)
#define LEAST_SHARED 0.1
#define STRIDED_PAGES_PER_ACCESS 2.0

const char *const sharing_class_names[] = {"private", "with-cpu", "read-shared", "migratory",
                                           "write-shared"};

static SpatialClass spatial_class(const PatternMetrics *metrics, bool sees_every_access)
{
    bool is_linear = metrics->linearity >= LEAST_LINEARITY;
    if (!is_linear && metrics->regularity < LEAST_REGULARITY)
        return SPATIAL_RANDOM;
    if (sees_every_access &&
        (metrics->density < LEAST_DENSITY || metrics->pages_per_access >= STRIDED_PAGES_PER_ACCESS))
        return SPATIAL_STRIDED;
    return is_linear ? SPATIAL_LINEAR : SPATIAL_TILED;
}

void pattern_classify(PatternMetrics *metrics, bool sees_every_access)
{
    metrics->spatial = spatial_class(metrics, sees_every_access);
    metrics->is_reused = metrics->repetition >= LEAST_REPETITION;
}

const char *pattern_class_name(const PatternMetrics *metrics)
{
    static const char *const names[][2] = {
        [SPATIAL_UNUSED] = {"unused", "unused"},
        [SPATIAL_LINEAR] = {"streaming", "cyclic"},
        [SPATIAL_TILED] = {"tiled", "tiled-reuse"},
        [SPATIAL_STRIDED] = {"strided", "strided-reuse"},
        [SPATIAL_RANDOM] = {"random", "random-reuse"},
    };
    return names[metrics->spatial][metrics->is_reused];
}

SharingClass sharing_class(const uint64_t pages[PAGE_MARKS])
{
    if (share_of(pages[PAGE_SHARED], pages[PAGE_TOUCHED]) < LEAST_SHARED)
        return share_of(pages[PAGE_BACK_FROM_CPU], pages[PAGE_TOUCHED]) < LEAST_SHARED
                   ? SHARING_PRIVATE
                   : SHARING_WITH_CPU;
    if (2 * pages[PAGE_CONTENDED] >= pages[PAGE_SHARED])
        return SHARING_WRITE;
    return 2 * pages[PAGE_INVALIDATED] >= pages[PAGE_SHARED] ? SHARING_MIGRATORY : SHARING_READ;
}
