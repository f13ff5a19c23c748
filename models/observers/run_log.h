/* The times of a replay's programs, and a record of each kernel and mark. */
#pragma once

#include "models/base/locality.h"
#include "models/base/processors.h"
#include "sim/config/setting.h"

typedef struct {
    uint64_t launch_index;
    const char *name;
    uint64_t start_ps, end_ps;
    uint64_t ctas, stream;
    UmsimProcessors gpus; /* none if it ran on the CPU */
    AccessCounts accesses;
    uint64_t gpu_faults, copied_bytes; /* on the whole machine while it ran */
} KernelRecord;

/* The time during which a condition has held. */
typedef struct {
    uint64_t since_ps, total_ps;
    bool holds;
} Stopwatch;

static inline uint64_t stopwatch_read_ps(const Stopwatch *stopwatch, uint64_t time_ps)
{
    return stopwatch->total_ps +
           (stopwatch->holds ? MAX(time_ps, stopwatch->since_ps) - stopwatch->since_ps : 0);
}

typedef struct {
    uint64_t origin_ps, end_ps;   /* counting starts at the origin, which a warm-up moves */
    uint64_t common_start_ps;     /* when the programs of a mix were all ready for their kernels */
    uint64_t *last_kernel_end_ps; /* of each program */
    uint32_t running_kernels;
    /* The CPU's accesses before a program's first kernel and after its last are set-up and
     * read-back. They are not part of the job, unless a kernel runs beside them. */
    uint32_t running_outside_job;
    Stopwatch kernel_time, time_outside_job;
    GArray *kernels; /* KernelRecord, in the order in which they ended */
    json_t *marks;
} RunLog;

RunLog run_log_new(unsigned programs);
void run_log_clear(RunLog *log);

/* Forgets the warm-up. */
void run_log_restart(RunLog *log, uint64_t origin_ps);

void run_log_begin_kernel(RunLog *log, uint64_t time_ps);
void run_log_end_kernel(RunLog *log, unsigned program, const KernelRecord *record);

void run_log_begin_host_access(RunLog *log, bool is_outside_job, uint64_t time_ps);
void run_log_end_host_access(RunLog *log, bool is_outside_job, uint64_t time_ps);
