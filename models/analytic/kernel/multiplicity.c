#include "models/analytic/kernel/multiplicity.h"

/* Estimates for recent NVIDIA GPUs. Shared memory is as near as L1. */
enum { INSTRUCTIONS_PER_CYCLE = 4, INSTRUCTION_LATENCY_CYCLES = 4, BARRIER_CYCLES = 30 };

static void add_global_time(MultiplicityTime *time, const MachineConfig *hardware,
                            const GpuCounts *counts, double sms)
{
    const CacheConfig *cache = &hardware->cache;
    double latency_ns = (counts->waits[LEVEL_L1] * ns_of_ps(cache->l1_latency_ps) +
                         counts->waits[LEVEL_L2] * ns_of_ps(cache->l2_latency_ps) +
                         counts->waits[LEVEL_MEMORY] * ns_of_ps(hardware->gpu.memory_latency_ps)) /
                        counts->resident_warps;
    double issue_ns = counts->lines * ns_of_ps(hardware->gpu.issue_time_ps) / sms;
    double l2_ns = ns_of_transfer(counts->bytes[LEVEL_L2], cache->l2_bandwidth);
    double memory_ns = ns_of_transfer(counts->bytes[LEVEL_MEMORY], hardware->gpu.memory_bandwidth);
    double peak_ns = MAX(issue_ns, MAX(l2_ns, memory_ns));
    time->global_ns = MAX(peak_ns, latency_ns);
    time->is_latency_bound = latency_ns > peak_ns;
}

MultiplicityTime multiplicity_time(const MachineConfig *hardware, const Launch *launch,
                                   const GpuCounts *counts)
{
    MultiplicityTime time = {0};
    double warps = counts->resident_warps, cycle_ns = 1e9 / (double)hardware->gpu.clock_hz;
    if (!(warps > 0))
        return time;
    double sms = MIN((double)hardware->gpu.sms, warps / launch_warps_per_cta(launch));
    add_global_time(&time, hardware, counts, sms);
    time.shared_ns = counts->share_of_launch *
                     (double)MAX(launch->shared_transactions, launch->shared_accesses) *
                     MAX(cycle_ns / sms, ns_of_ps(hardware->cache.l1_latency_ps) / warps);
    double issue_ns = counts->share_of_launch * (double)launch->instructions * cycle_ns *
                      MAX(1 / (INSTRUCTIONS_PER_CYCLE * sms), INSTRUCTION_LATENCY_CYCLES / warps);
    /* `compute` items stand for all that is not global memory, shared memory included. */
    time.compute_ns =
        launch->instructions ? issue_ns : MAX(0, counts->compute_ns / warps - time.shared_ns);
    time.barrier_ns = counts->barriers * BARRIER_CYCLES * cycle_ns / warps;
    return time;
}
