/* Each run against its baseline run in the same set, and geometric means of those ratios. */
#pragma once

#include "studies/sweep/run_set.h"

#define DEFAULT_METRIC "job_time_ns"

typedef enum {
    SPEEDUP_COUNTS,
    SPEEDUP_FITS,      /* oversubscription was asked for, and it or its baseline ended up fitting */
    SPEEDUP_LACKS_RUN, /* it or its baseline has no result */
    SPEEDUP_OF_NOTHING, /* the metric is 0 in either */
} SpeedupKind;

typedef struct {
    SpeedupKind kind;
    double ratio;     /* the baseline's metric over the run's; 0 if there is none */
    double low, high; /* with the worst and the best draws of both runs over their seeds */
    size_t baseline_row;
} Speedup;

typedef struct {
    const RunSet *set;
    const char *metric;
    json_t *baseline;         /* values, by axis; empty if the set has nothing to compare */
    GPtrArray *workload_axes; /* those on which a run and its baseline agree */
    Speedup *rows;
} Speedups;

/* `baseline` is null, or a list of POLICY and AXIS=VALUE. The set and metric must outlive it. */
Speedups *speedups_new(const RunSet *set, const char *metric, char *const *baseline,
                       GError **error);
void speedups_free(Speedups *speedups);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Speedups, speedups_free)

bool speedups_is_baseline(const Speedups *speedups, size_t row);

/* A table of means for each axis of `by`, or a single one if that is null, as docs/comparing.md
 * describes. `row_axis` may be null. */
json_t *speedups_json(const Speedups *speedups, const char *row_axis, char *const *by,
                      GError **error);
