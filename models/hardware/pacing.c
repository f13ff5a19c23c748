#include "models/hardware/pacing.h"

#include "sim/engine/event_queue.h"

/* The native time without the fixed costs that are simulated anyway, at this GPU's clock. */
static double work_ps(const GpuConfig *gpu, const Launch *launch, const CapturingGpu *capturing)
{
    double fixed_ps = (double)gpu->launch_latency_ps + (double)launch->body->counts.grid_barriers *
                                                           (double)gpu->grid_barrier_latency_ps;
    double scaled_ps = MAX(0, (double)(launch->native_ns * PS_PER_NS) - fixed_ps) *
                       (double)capturing->clock_hz / (double)gpu->clock_hz;
    return MIN(scaled_ps, (double)END_OF_TIME_PS);
}

static double items_of_busiest_sm(const BodyCounts *counts, const CapturingGpu *capturing)
{
    return (double)(divide_up(counts->ctas, capturing->sms) - 1) * (double)counts->items /
               (double)counts->ctas +
           (double)counts->most_items_in_cta;
}

Pace pace_of_launch(const GpuConfig *gpu, const Launch *launch, const CapturingGpu *capturing)
{
    if (!capturing || !launch->native_ns)
        return (Pace){.launch_latency_ps = gpu->launch_latency_ps,
                      .issue_ps = gpu->issue_time_ps,
                      .cta_start_gap_ps = gpu->cta_start_gap_ps,
                      .cta_turnaround_ps = gpu->cta_turnaround_ps,
                      .compute_ps_per_ns = launch->uses_tensor_cores
                                               ? PS_PER_NS * MILLIONTHS / gpu->tensor_speed
                                               : PS_PER_NS};
    const BodyCounts *counts = &launch->body->counts;
    Pace pace = {.is_paced = true,
                 .launch_latency_ps = MIN(gpu->launch_latency_ps, launch->native_ns * PS_PER_NS),
                 .issue_ps = gpu->issue_time_ps};
    if (counts->ctas && counts->most_items_in_cta)
        pace.issue_ps = (uint64_t)__builtin_round(work_ps(gpu, launch, capturing) /
                                                  items_of_busiest_sm(counts, capturing));
    else
        pace.itemless_ps = (uint64_t)work_ps(gpu, launch, capturing);
    return pace;
}

uint64_t paced_duration_ps(const GpuConfig *gpu, const Launch *launch,
                           const CapturingGpu *capturing)
{
    const BodyCounts *counts = &launch->body->counts;
    Pace pace = pace_of_launch(gpu, launch, capturing);
    double items = counts->ctas && counts->most_items_in_cta
                       ? items_of_busiest_sm(counts, &(CapturingGpu){gpu->sms, gpu->clock_hz})
                       : 0;
    return pace.launch_latency_ps + counts->grid_barriers * gpu->grid_barrier_latency_ps +
           pace.itemless_ps + (uint64_t)MIN(items * (double)pace.issue_ps, (double)END_OF_TIME_PS);
}
