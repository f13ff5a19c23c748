#include "models/observers/run_log.h"

RunLog run_log_new(unsigned programs)
{
    return (RunLog){.last_kernel_end_ps = g_new0(uint64_t, programs),
                    .kernels = g_array_new(FALSE, FALSE, sizeof(KernelRecord)),
                    .marks = json_array()};
}

void run_log_clear(RunLog *log)
{
    g_free(log->last_kernel_end_ps);
    g_array_unref(log->kernels);
    json_decref(log->marks);
}

void run_log_restart(RunLog *log, uint64_t origin_ps)
{
    log->origin_ps = origin_ps;
    log->kernel_time = log->time_outside_job = (Stopwatch){.since_ps = origin_ps};
    g_array_set_size(log->kernels, 0);
    json_array_clear(log->marks);
}

static void stopwatch_set(Stopwatch *stopwatch, bool holds, uint64_t time_ps)
{
    time_ps = MAX(time_ps, stopwatch->since_ps);
    stopwatch->total_ps += stopwatch->holds ? time_ps - stopwatch->since_ps : 0;
    stopwatch->since_ps = time_ps;
    stopwatch->holds = holds;
}

static void set_stopwatches(RunLog *log, uint64_t time_ps)
{
    stopwatch_set(&log->kernel_time, log->running_kernels, time_ps);
    stopwatch_set(&log->time_outside_job, log->running_outside_job && !log->running_kernels,
                  time_ps);
}

void run_log_begin_kernel(RunLog *log, uint64_t time_ps)
{
    log->running_kernels++;
    set_stopwatches(log, time_ps);
}

void run_log_end_kernel(RunLog *log, unsigned program, const KernelRecord *record)
{
    log->last_kernel_end_ps[program] = MAX(log->last_kernel_end_ps[program], record->end_ps);
    g_array_append_vals(log->kernels, record, 1);
    log->running_kernels--;
    set_stopwatches(log, record->end_ps);
}

void run_log_begin_host_access(RunLog *log, bool is_outside_job, uint64_t time_ps)
{
    log->running_outside_job += is_outside_job;
    set_stopwatches(log, time_ps);
}

void run_log_end_host_access(RunLog *log, bool is_outside_job, uint64_t time_ps)
{
    log->running_outside_job -= is_outside_job;
    set_stopwatches(log, time_ps);
}
