#include "models/result/outcome_warnings.h"

static void warn_of_idle_gpus(Warnings *warnings, const ResultSources *sources)
{
    const Machine *machine = sources->machine;
    const GArray *kernels = sources->observers->log.kernels;
    unsigned gpus = machine->spec.gpu_count, idle = 0;
    UMSIM_FOR_EACH_PROCESSOR (gpu, machine->spec.gpus)
        idle += !machine->gpus[gpu].sm_stats.ctas;
    uint64_t all_ps = 0, underfilled_ps = 0;
    for (guint i = 0; i < kernels->len; i++) {
        const KernelRecord *kernel = &g_array_index(kernels, KernelRecord, i);
        uint64_t kernel_gpus = processors_count(kernel->gpus);
        all_ps += kernel->end_ps - kernel->start_ps;
        if (kernel_gpus > 1 && kernel->ctas < kernel_gpus * machine->spec.config.gpu.sms)
            underfilled_ps += kernel->end_ps - kernel->start_ps;
    }
    if (idle && kernels->len)
        warn(warnings,
             "%u of %u GPUs were idle: the grids are too small for the machine, or gpu= "
             "keeps the kernels elsewhere (see --spread)",
             idle, gpus);
    else if (underfilled_ps > all_ps / 2)
        warn(warnings,
             "GPUs were partly idle: most kernel time went to grids with fewer CTAs than "
             "the machine's %" PRIu64 " SMs",
             gpus * machine->spec.config.gpu.sms);
}

static uint64_t count_evictions(const ResultSources *sources)
{
    uint64_t evictions = 0;
    UMSIM_FOR_EACH_PROCESSOR (gpu, sources->machine->spec.gpus)
        evictions += sources->driver->gpus[gpu].evictions;
    return evictions;
}

static uint64_t largest_footprint_bytes(const ResultSources *sources, bool *all_fit)
{
    const MachineSpec *spec = &sources->machine->spec;
    uint64_t largest = 0;
    *all_fit = true;
    UMSIM_FOR_EACH_PROCESSOR (gpu, spec->gpus) {
        uint64_t bytes = page_use_footprint_bytes(sources->observers->page_use, gpu);
        *all_fit &= bytes <= spec->config.gpu.memory_bytes_of[gpu_number(gpu)];
        largest = MAX(largest, bytes);
    }
    return largest;
}

/* It is worth a warning only to someone who has set out to study scarce memory. */
static void warn_of_unused_eviction(Warnings *warnings, const ResultSources *sources,
                                    const Config *config)
{
    const RunConfig *run = &sources->plan->run;
    const UmsimContext *policy = sources->policies->roles[ROLE_EVICTION];
    bool wants_scarcity =
        (run->oversubscription != SETTING_AUTO && run->oversubscription > MILLIONTHS) ||
        (run->pressure != SETTING_AUTO && run->pressure > MILLIONTHS);
    bool all_fit = false;
    if (!policy || !(wants_scarcity || config_is_chosen(config, "policy.eviction")) ||
        count_evictions(sources))
        return;
    largest_footprint_bytes(sources, &all_fit);
    if (all_fit)
        warn(warnings, "eviction policy %s never had to evict: everything fitted (%s)",
             policy->policy.name,
             wants_scarcity ? "--pressure sizes memory more exactly, in frames"
                            : "--oversub makes memory scarce");
}

/* With few blocks, the order of a handful of faults decides which of them thrash. */
static void warn_of_chance(Warnings *warnings, const ResultSources *sources)
{
    const uint64_t few_bytes = 64 * UMSIM_BLOCK_BYTES;
    const DriverStats *driver = sources->driver;
    bool all_fit = false;
    if (sources->plan->run.seeds > 1 || !driver_stats_gpu_faults(driver))
        return;
    uint64_t footprint_bytes = largest_footprint_bytes(sources, &all_fit);
    bool evicts_among_few =
        count_evictions(sources) && sources->plan->spec.config.gpu.memory_bytes < few_bytes;
    bool shares_few =
        driver->copies[COPY_TO_PEER].bytes > footprint_bytes && footprint_bytes < few_bytes;
    if (evicts_among_few || shares_few)
        warn(warnings,
             "pages %s, so the time may vary %s from one seed to the next; --seeds 5 gives the "
             "spread, and a larger problem is steadier",
             evicts_among_few ? "were evicted from a memory of few blocks"
                              : "of a few blocks went to and fro between GPUs",
             evicts_among_few ? "severalfold" : "by tens of per cent");
}

static void warn_of_paged_copies(Warnings *warnings, const RunPlan *plan)
{
    g_autoptr(GTree) device_memory = g_tree_new(address_ranges_compare);
    for (size_t i = 0; !plan->trace_config.keeps_device_memory && i < plan->trace->items->len;
         i++) {
        TraceItem *item = trace_at(plan->trace, i);
        if (item->kind == ITEM_ALLOC && item->memory == MEMORY_DEVICE)
            g_tree_insert(device_memory, &item->range, item);
        else if (item->kind == ITEM_FREE)
            g_tree_remove(device_memory, &(AddressRange){item->range.address, 1});
        else if (item->kind == ITEM_COPY &&
                 g_tree_lookup(device_memory, &(AddressRange){item->range.address, 1}) &&
                 g_tree_lookup(device_memory, &(AddressRange){item->copy_source, 1}))
            warn(warnings,
                 "the trace copies between device buffers, but they were paged as managed memory, "
                 "so those copies fault; trace.device_memory=keep leaves them on their GPUs");
    }
}

static void warn_of_scaled_pacing(Warnings *warnings, const ResultSources *sources)
{
    const RunPlan *plan = sources->plan;
    const GpuConfig *gpu = &plan->spec.config.gpu;
    for (const ProgramPlan *program = plan->programs;
         program < plan->programs + plan->program_count; program++)
        if (plan->trace_config.pacing &&
            (program->capturing.sms != gpu->sms || program->capturing.clock_hz != gpu->clock_hz))
            warn(warnings, "the trace was timed on another GPU, so its compute time is an "
                           "estimate, scaled by clock and SM count");
}

void warn_about_outcome(Warnings *warnings, const ResultSources *sources, const Config *config)
{
    uint64_t unallocated = access_counts_total(&sources->space->unallocated.stats.accesses);
    warn_of_idle_gpus(warnings, sources);
    warn_of_unused_eviction(warnings, sources, config);
    warn_of_chance(warnings, sources);
    warn_of_paged_copies(warnings, sources->plan);
    warn_of_scaled_pacing(warnings, sources);
    if (unallocated)
        warn(warnings,
             "%" PRIu64 " accesses lie outside every allocation, and were treated as "
             "managed memory (see 'umsim trace info')",
             unallocated);
    if (trace_meta(sources->plan->trace, "incomplete"))
        warn(warnings, "the trace is marked incomplete");
}
