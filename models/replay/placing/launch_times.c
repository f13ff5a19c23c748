#include "models/replay/placing/launch_times.h"

#include "sim/engine/address_map.h"
#include "sim/io/json_path.h"

static bool is_paced(const RunPlan *plan, const TraceItem *kernel)
{
    return plan->trace_config.pacing && kernel->launch.native_ns;
}

/* Launches that share a body have one shape, and so one time. */
static uint64_t key_of(const TraceItem *kernel)
{
    return (uintptr_t)kernel->launch.body;
}

Trace *launch_times_trace(const RunPlan *plan)
{
    Trace *timed = trace_new_like(plan->trace);
    AddressMap seen;
    address_map_init(&seen);
    for (size_t i = 0; i < plan->trace->items->len; i++) {
        TraceItem item = *trace_at(plan->trace, i);
        bool is_new = item.kind == ITEM_KERNEL && !is_paced(plan, &item) &&
                      !address_map_find(&seen, key_of(&item));
        if (is_new)
            address_map_insert(&seen, key_of(&item), timed);
        item.gpu = 0;
        item.stream = item.allowed_gpus = 0;
        if (is_new || item.kind == ITEM_ALLOC || item.kind == ITEM_FREE)
            trace_add(timed, &item);
    }
    address_map_clear(&seen, NULL);
    return timed;
}

Config *launch_times_config(const Config *config)
{
    Config *copy = config_copy(config);
    config_resolve_text(copy, "policy.launch", "none");
    config_resolve_text(copy, "run.spread", "off");
    config_resolve_text(copy, "run.skip_repeats", "off");
    config_resolve(copy, "run.warmup", 0);
    return copy;
}

uint64_t *launch_times_list(const RunPlan *plan, const Trace *timed, const json_t *result)
{
    const GpuConfig *gpu = &plan->spec.config.gpu;
    AddressMap records; /* by body */
    address_map_init(&records);
    for (size_t i = 0, launch = 0; i < timed->items->len; i++)
        if (trace_at(timed, i)->kind == ITEM_KERNEL)
            address_map_insert(&records, key_of(trace_at(timed, i)),
                               json_array_get(json_object_get(result, "kernels"), launch++));
    uint64_t *times_ps = g_new0(uint64_t, plan->launches + 1), *next = times_ps;
    for (const ProgramPlan *program = plan->programs;
         program < plan->programs + plan->program_count; program++)
        for (size_t i = program->span.first_item; i < program->span.end_item; i++) {
            const TraceItem *item = trace_at(plan->trace, i);
            if (item->kind != ITEM_KERNEL)
                continue;
            const json_t *record = address_map_find(&records, key_of(item));
            *next++ =
                gpu->launch_gap_ps +
                (is_paced(plan, item) ? paced_duration_ps(gpu, &item->launch, &program->capturing)
                                      : (uint64_t)json_number_at(record, "time_ns") * PS_PER_NS);
        }
    address_map_clear(&records, NULL);
    return times_ps;
}
