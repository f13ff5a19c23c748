/* Times `umsim run` as a process of its own, so that peak memory is that run's. */
#pragma once

typedef struct {
    double seconds; /* of processor time, all threads together */
    double peak_mib;
    double accesses, faults, job_time_ns;
} Measured;

/* `options` are separated by blanks. Ends the benchmark if the run fails. */
Measured measure_run(const char *umsim, const char *trace, const char *options);

/* Binds this process, and so the runs, to the core that it is on. */
void measure_on_one_core(void);

/* What a run may take: 64 MiB, and 1 MiB for each simulated GiB on each GPU. */
static inline double allowed_mib(double footprint_gib, double gpus)
{
    return 64 + footprint_gib * gpus;
}
