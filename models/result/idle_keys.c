#include "models/result/idle_keys.h"

#include <string.h>

static bool every_kernel_is_paced(const ResultSources *sources)
{
    const RunPlan *plan = sources->plan;
    for (size_t i = 0; i < plan->trace->items->len; i++) {
        const TraceItem *item = trace_at(plan->trace, i);
        if (item->kind == ITEM_KERNEL && !item->launch.native_ns)
            return false;
    }
    return plan->trace_config.pacing && plan->launches;
}

static bool matches_any(const char *patterns, const char *key)
{
    g_auto(GStrv) each = g_strsplit(patterns, " ", -1);
    for (GStrv pattern = each; *pattern; pattern++)
        if (g_pattern_match_simple(*pattern, key))
            return true;
    return false;
}

/* Null if the key may have had an effect. */
static const char *why_idle(const ResultSources *sources, const Config *config, const char *key)
{
    const MachineConfig *machine = &sources->plan->spec.config;
    const DriverStats *driver = sources->driver;
    bool is_read = config_is_effective(config, key);
    const struct {
        const char *keys, *exceptions;
        bool applies;
        const char *cause;
    } rules[] = {
        {"cost.*", "", !is_read, "driver.fault_latency replaces every cost"},
        {"system.*", "", !is_read, "the system describes its own GPUs"},
        {"launches.*", "", !is_read, "policy.launch is none"},
        {"*", "link.*", !is_read, "that policy is not in use"},
        {"cost.* faults.* driver.*", "",
         !driver->work_ps[WORK_FETCH] && !driver_stats_copied_bytes(driver) &&
             !driver->cpu_faults && !driver_stats_gpu_faults(driver),
         "the driver had nothing to do"},
        {"access_counters.threshold access_counters.region cost.notification", "",
         !machine->counters.enabled, "access_counters.enabled is off"},
        {"driver.drain_*", "", !sources->plan->driver.drains, "driver.drain is off"},
        {"driver.batch* driver.throttled_batches_per_pass driver.replay driver.copy_thread "
         "driver.flush_duplicate_ratio",
         "", machine->faults.are_served_singly, "faults.service is singly"},
        {"tlb.host_*", "tlb.host_walks", machine->tlb.host_walks == HOST_WALKS_NEVER,
         "tlb.host_walks is never"},
        {"tlb.l2_*", "*entries", !machine->tlb.levels[1].entries, "tlb.l2_entries is 0"},
        {"tlb.l3_*", "*entries", !machine->tlb.levels[2].entries, "tlb.l3_entries is 0"},
        {"host.iommu_*", "*entries", !machine->host.iommu_entries, "host.iommu_entries is 0"},
        {"topology.peer_* driver.peer_copies", "", sources->plan->spec.gpu_count == 1,
         "there is only one GPU"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        if (rules[i].applies && matches_any(rules[i].keys, key) &&
            !matches_any(rules[i].exceptions, key))
            return rules[i].cause;
    return NULL;
}

void warn_of_idle_keys(Warnings *warnings, const ResultSources *sources, const Config *config)
{
    static const char replaced_by_pacing[] =
        "cache.* gpu.memory_latency gpu.memory_bandwidth gpu.memory_*_gap gpu.issue_time "
        "gpu.cta_start_gap gpu.cta_turnaround";
    g_auto(GStrv) keys = config_chosen_keys(config);
    for (GStrv key = keys; *key; key++) {
        const char *cause = why_idle(sources, config, *key);
        if (cause)
            warn(warnings, "%s has no effect on this run, since %s", *key, cause);
        else if (matches_any(replaced_by_pacing, *key) && every_kernel_is_paced(sources))
            warn(warnings,
                 "%s has little or no effect on this run: under pacing, the kernels' measured "
                 "times already include their local accesses (see trace.pacing)",
                 *key);
    }
}
