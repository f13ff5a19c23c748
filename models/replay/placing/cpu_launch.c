#include "models/replay/placing/cpu_launch.h"

#include "models/observers/spans.h"

/* A day, like any duration in a trace. */
#define LONGEST_PS (86400 * PS_PER_S)

struct CpuLaunch {
    Event end;
    Simulation *simulation;
    LaunchOrder order;
    const UmsimLaunch *launch;
    KernelRecord record;

    const UmsimTouch *touch; /* with the range that comes next */
    size_t next_range;
    AddressRange range;
    HostAccess access;
    HostRun *threads;
};

static void end(Event *event)
{
    CpuLaunch *run = CONTAINER_OF(event, CpuLaunch, end);
    Simulation *simulation = run->simulation;
    const DriverStats *stats = &simulation->driver->stats;
    KernelRecord *record = &run->record;
    record->gpu_faults = driver_stats_gpu_faults(stats) - record->gpu_faults;
    record->copied_bytes = driver_stats_copied_bytes(stats) - record->copied_bytes;
    record->end_ps = event->time_ps;
    run_log_end_kernel(&simulation->observers->log, run->order.program, record);
    simulation_follow_job(simulation);
    simulation_note_ctas_done(simulation, record->ctas);
    spans_add_cpu_launch(simulation->observers->timeline, record->name,
                         run->launch->worker - simulation->policies->world.gpu_workers,
                         record->start_ps, record->end_ps);
    simulation->queue->progress++;
    run->order.done(run->order.owner, event->time_ps);
}

static uint64_t local_touching_ps(const RunPlan *plan, const UmsimLaunch *launch)
{
    const HostConfig *host = &plan->spec.config.host;
    uint64_t bytes = 0;
    for (const UmsimTouch *touch = launch->touches; touch; touch = touch->next)
        for (size_t i = 0; i < touch->range_count; i++)
            bytes += touch->ranges[i].bytes;
    return transfer_time_ps(bytes, MIN(host->thread_bandwidth * plan->launch_config.cpu_threads,
                                       host->memory_bandwidth));
}

uint64_t cpu_launch_time_ps(const RunPlan *plan, const TraceItem *kernel, const UmsimLaunch *launch)
{
    uint64_t slowdown = launch_config_cpu_slowdown(&plan->launch_config, kernel->name);
    if (!slowdown || (kernel->gpu != NO_GPU && !plan->run.spread))
        return UMSIM_NEVER;
    double stated_ps = (double)launch->gpu_time_ps * (double)slowdown / MILLIONTHS;
    return MAX((uint64_t)MIN(stated_ps, (double)LONGEST_PS), local_touching_ps(plan, launch));
}

static void touch_next_range(void *data, uint64_t time_ps)
{
    CpuLaunch *run = data;
    Simulation *simulation = run->simulation;
    g_clear_pointer(&run->threads, host_run_free);
    if (!run->touch) {
        uint64_t rest_ps =
            run->launch->cpu_time_ps - local_touching_ps(simulation->plan, run->launch);
        event_schedule(simulation->queue, &run->end, time_ps + rest_ps);
        return;
    }
    const UmsimRange *range = &run->touch->ranges[run->next_range++];
    if (run->next_range == run->touch->range_count) {
        run->touch = run->touch->next;
        run->next_range = 0;
    }
    run->range = (AddressRange){range->address, range->bytes};
    run->access =
        (HostAccess){&run->range, 1, (uint32_t)simulation->plan->launch_config.cpu_threads, 0,
                     range->written_bytes > 0};
    run->threads =
        host_run_start(&simulation->machine->cpu, &run->access, time_ps, touch_next_range, run);
}

CpuLaunch *cpu_launch_start(Simulation *simulation, const LaunchOrder *order,
                            const UmsimLaunch *launch, uint64_t time_ps)
{
    const DriverStats *stats = &simulation->driver->stats;
    CpuLaunch *run = g_new(CpuLaunch, 1);
    *run = (CpuLaunch){.end.run = end,
                       .simulation = simulation,
                       .order = *order,
                       .launch = launch,
                       .record = {.launch_index = order->launch_index,
                                  .name = launch->kernel->name,
                                  .start_ps = time_ps,
                                  .ctas = order->item->launch.body->counts.ctas,
                                  .stream = order->item->stream,
                                  .gpu_faults = driver_stats_gpu_faults(stats),
                                  .copied_bytes = driver_stats_copied_bytes(stats)},
                       .touch = launch->touches};
    run_log_begin_kernel(&simulation->observers->log, time_ps);
    simulation_follow_job(simulation);
    touch_next_range(run, time_ps);
    return run;
}

void cpu_launch_free(CpuLaunch *run)
{
    g_clear_pointer(&run->threads, host_run_free);
    g_free(run);
}
