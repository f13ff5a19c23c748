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
        all_ps += kernel->end_ps - kernel->start_ps;
        if (kernel->gpus > 1 && kernel->ctas < kernel->gpus * machine->spec.config.gpu.sms)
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

static void warn_of_unused_eviction(Warnings *warnings, const ResultSources *sources)
{
    const UmsimContext *policy = sources->policies->roles[ROLE_EVICTION];
    uint64_t evictions = 0;
    UMSIM_FOR_EACH_PROCESSOR (gpu, sources->machine->spec.gpus)
        evictions += sources->driver->gpus[gpu].evictions;
    if (policy && !evictions)
        warn(warnings,
             "eviction policy %s never had to evict: everything fitted (--oversub makes "
             "memory scarce)",
             policy->policy.name);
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

void warn_about_outcome(Warnings *warnings, const ResultSources *sources)
{
    uint64_t unallocated = access_counts_total(&sources->space->unallocated.stats.accesses);
    warn_of_idle_gpus(warnings, sources);
    warn_of_unused_eviction(warnings, sources);
    warn_of_scaled_pacing(warnings, sources);
    if (unallocated)
        warn(warnings,
             "%" PRIu64 " accesses lie outside every allocation, and were treated as "
             "managed memory (see 'umsim trace info')",
             unallocated);
    if (trace_meta(sources->plan->trace, "incomplete"))
        warn(warnings, "the trace is marked incomplete");
}
