/* The throughput model of provably efficient GPU algorithms (Karsin, 2018). An operation of latency
 * L and peak rate B costs max(1 / B, L / X), where the multiplicity X is how many are in progress.
 * A shared-memory access counts once for each of its bank conflicts. The kinds' times add up. */
#pragma once

#include "models/analytic/kernel/superstep.h"

enum { SHARED_BYTES_PER_SM_CYCLE = 128 };

typedef struct {
    double global_ns, shared_ns, compute_ns, barrier_ns;
    bool is_latency_bound; /* in global memory */
} MultiplicityTime;

MultiplicityTime multiplicity_time(const MachineConfig *hardware, const Launch *launch,
                                   const GpuCounts *counts);

static inline double multiplicity_total_ns(const MultiplicityTime *time)
{
    return time->global_ns + time->shared_ns + time->compute_ns + time->barrier_ns;
}

static inline double ns_of_ps(uint64_t time_ps)
{
    return (double)time_ps / PS_PER_NS;
}

static inline double ns_of_transfer(double bytes, uint64_t bytes_per_s)
{
    return bytes * 1e9 / (double)bytes_per_s;
}
