/* Times `umsim run` as a process of its own, so that peak memory is that run's. */
#pragma once

#include <glib.h>

typedef struct {
    double seconds; /* of processor time, all threads together */
    double peak_mib;
    double accesses, faults, job_time_ns, batches, extrapolated_launches;
    double link_bytes; /* copied between memories, or accessed in place */
} Measured;

/* `options` are separated by blanks. Ends the benchmark if the run fails. */
Measured measure_run(const char *umsim, const char *trace, const char *options);

/* The same, but a run that passes `most_seconds` of processor time is ended, and all figures are 0.
 */
Measured measure_within(const char *umsim, const char *trace, const char *options,
                        unsigned most_seconds);

/* Makes a folder for temporary files, and in it the runs' cache of summaries. */
char *measure_make_scratch(void);
void measure_empty_cache(const char *scratch);
void measure_remove_scratch(const char *scratch);

/* These write the trace, or each in the folder, to `scratch` as NAME.umt, and return those paths in
 * order. */
char *measure_convert_trace(const char *path, const char *scratch);
GPtrArray *measure_convert_traces(const char *path, const char *scratch);

/* The value that this share of them do not pass. It sorts the array of doubles. */
double quantile_of(GArray *values, double share);
double geometric_mean_of(const GArray *values);

/* Binds this process, and so the runs, to the core that it is on. */
void measure_on_one_core(void);

/* What a run may take: 64 MiB, and 1 MiB for each simulated GiB on each GPU. */
static inline double allowed_mib(double footprint_gib, double gpus)
{
    return 64 + footprint_gib * gpus;
}
