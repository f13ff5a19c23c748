/* Times `umsim run` as a process of its own, so that peak memory is that run's. */
#pragma once

typedef struct {
    double seconds; /* of processor time, all threads together */
    double peak_mib;
    double accesses, faults, job_time_ns;
} Measured;

/* `options` are separated by blanks. Ends the benchmark if the run fails. */
Measured measure_run(const char *umsim, const char *trace, const char *options);
