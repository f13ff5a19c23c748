/* Outcomes that are correct, but probably not what the user meant to measure. */
#include "models/replay/replay_private.h"

static void warn_of_idle_gpus(Replay *replay)
{
    const Machine *machine = replay->machine;
    unsigned gpus = machine->topology->gpu_count, idle = 0;
    UMSIM_FOR_EACH_PROCESSOR (gpu, machine->all_gpus)
        idle += !machine->gpus[gpu].stats.ctas;
    uint64_t all_ps = 0, underfilled_ps = 0;
    for (guint i = 0; i < replay->kernels->len; i++) {
        const KernelRecord *kernel = &g_array_index(replay->kernels, KernelRecord, i);
        all_ps += kernel->end_ps - kernel->start_ps;
        if (kernel->gpus > 1 && kernel->ctas < kernel->gpus * machine->config.gpu.sms)
            underfilled_ps += kernel->end_ps - kernel->start_ps;
    }
    if (idle && replay->kernels->len)
        replay_warn(replay,
                    "%u of %u GPUs were idle: the grids are too small for the machine, or gpu= "
                    "keeps the kernels elsewhere (see --spread)",
                    idle, gpus);
    else if (underfilled_ps > all_ps / 2)
        replay_warn(replay,
                    "GPUs were partly idle: most kernel time went to grids with fewer CTAs than "
                    "the machine's %" PRIu64 " SMs",
                    gpus * machine->config.gpu.sms);
}

static void warn_of_unused_eviction(Replay *replay)
{
    const Driver *driver = replay->driver;
    const UmsimContext *policy = driver->policies.roles[ROLE_EVICTION];
    uint64_t evictions = 0;
    UMSIM_FOR_EACH_PROCESSOR (gpu, driver->facts.gpus)
        evictions += driver->stats.gpus[gpu].evictions;
    if (policy && !evictions)
        replay_warn(replay,
                    "eviction policy %s never had to evict: everything fitted (--oversub makes "
                    "memory scarce)",
                    policy->policy.name);
}

static void warn_of_scaled_pacing(Replay *replay)
{
    const GpuConfig *gpu = &replay->machine->config.gpu;
    for (const Program *program = replay->programs;
         program < replay->programs + replay->program_count; program++)
        if (replay->trace_config.pacing &&
            (program->capturing.sms != gpu->sms || program->capturing.clock_hz != gpu->clock_hz))
            replay_warn(replay, "the trace was timed on another GPU, so its compute time is an "
                                "estimate, scaled by clock and SM count");
}

void warn_about_outcome(Replay *replay)
{
    const uint64_t *strays = replay->driver->unallocated.stats.tally.accesses;
    uint64_t stray_count = strays[REACH_LOCAL] + strays[REACH_PEER] + strays[REACH_HOST];
    warn_of_idle_gpus(replay);
    warn_of_unused_eviction(replay);
    warn_of_scaled_pacing(replay);
    if (stray_count)
        replay_warn(replay,
                    "%" PRIu64 " accesses lie outside every allocation, and were treated as "
                    "managed memory (see 'umsim trace info')",
                    stray_count);
    if (trace_meta(replay->trace, "incomplete"))
        replay_warn(replay, "the trace is marked incomplete");
}
