#include "models/replay/placing/launch_times.h"

#include "models/analytic/kernel/multiplicity.h"
#include "sim/engine/address_map.h"

typedef struct {
    const MachineConfig *hardware;
    AddressMap times_ps; /* by body; launches that share one have one shape */
} Estimator;

static uint64_t *modelled_ps(const Estimator *estimator, const TraceItem *kernel)
{
    return address_map_find(&estimator->times_ps, (uintptr_t)kernel->launch.body);
}

static void note_launch(void *user, const TraceItem *kernel, const GpuCounts *counts,
                        size_t supersteps)
{
    const Estimator *estimator = user;
    const GpuConfig *gpu = &estimator->hardware->gpu;
    uint64_t time_ps = gpu->launch_latency_ps + (supersteps - 1) * gpu->grid_barrier_latency_ps;
    for (size_t i = 0; i < supersteps; i++) {
        MultiplicityTime time = multiplicity_time(estimator->hardware, &kernel->launch, &counts[i]);
        time_ps += (uint64_t)(multiplicity_total_ns(&time) * PS_PER_NS);
    }
    *modelled_ps(estimator, kernel) = time_ps;
}

static bool is_timed(const RunPlan *plan, const TraceItem *kernel)
{
    return plan->trace_config.pacing && kernel->launch.native_ns;
}

/* The model reads every access, so it gets each body only once. */
static bool model_untimed(const RunPlan *plan, Estimator *estimator, GError **error)
{
    g_autoptr(Trace) distinct = trace_new_like(plan->trace);
    for (size_t i = 0; i < plan->trace->items->len; i++) {
        const TraceItem *item = trace_at(plan->trace, i);
        if (item->kind == ITEM_KERNEL && !is_timed(plan, item) && !modelled_ps(estimator, item)) {
            address_map_insert(&estimator->times_ps, (uintptr_t)item->launch.body,
                               g_new0(uint64_t, 1));
            trace_add(distinct, item);
        }
    }
    AnalyticTarget one_gpu = {.hardware = estimator->hardware,
                              .topology = plan->topology,
                              .driver = &plan->driver,
                              .gpus = 1,
                              .spread = true};
    return supersteps_visit(distinct, &one_gpu,
                            &(SuperstepVisitor){.user = estimator, .launch = note_launch}, error);
}

static uint64_t *list_times(const RunPlan *plan, const Estimator *estimator)
{
    const GpuConfig *gpu = &plan->spec.config.gpu;
    uint64_t *times_ps = g_new0(uint64_t, plan->launches + 1), *next = times_ps;
    for (const ProgramPlan *program = plan->programs;
         program < plan->programs + plan->program_count; program++)
        for (size_t i = program->span.first_item; i < program->span.end_item; i++) {
            const TraceItem *item = trace_at(plan->trace, i);
            if (item->kind == ITEM_KERNEL)
                *next++ = gpu->launch_gap_ps +
                          (is_timed(plan, item)
                               ? paced_duration_ps(gpu, &item->launch, &program->capturing)
                               : *modelled_ps(estimator, item));
        }
    return times_ps;
}

uint64_t *launch_times_estimate(const RunPlan *plan, GError **error)
{
    Estimator estimator = {.hardware = &plan->spec.config};
    address_map_init(&estimator.times_ps);
    uint64_t *times_ps =
        model_untimed(plan, &estimator, error) ? list_times(plan, &estimator) : NULL;
    address_map_clear(&estimator.times_ps, g_free);
    return times_ps;
}
