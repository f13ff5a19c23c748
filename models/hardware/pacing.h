/* Pacing: taking a captured kernel's compute time from its measured duration.
 *
 * A capture records accesses, but not the arithmetic between them. So the kernel's native time is
 * spread evenly over its items, and each item holds its SM for that long. The native time has
 * already paid for all that the capturing GPU did with local data: L1, the latency of its memory
 * and of translating 2 MiB pages, ordinary queueing, starting CTAs, and arithmetic. A paced kernel
 * is not charged for those again, and pays only for what this replay adds to them. */
#pragma once

#include "models/hardware/machine_spec.h"

/* The GPU on which the native times were measured. */
typedef struct {
    uint64_t sms, clock_hz;
} CapturingGpu;

/* What a launch costs apart from its accesses. */
typedef struct {
    bool is_paced;
    uint64_t launch_latency_ps;
    uint64_t issue_ps;    /* of an SM, for each item if paced and for each line if not */
    uint64_t itemless_ps; /* native time that could not be spread, since there are no items */
    uint64_t cta_start_gap_ps, cta_turnaround_ps;
    uint64_t compute_ps_per_ns; /* what a nanosecond of `compute` takes here; 0 if paced */
} Pace;

/* A launch is paced if it has a native time and `capturing` is not null. */
Pace pace_of_launch(const GpuConfig *gpu, const Launch *launch, const CapturingGpu *capturing);

/* What a paced launch takes on this one GPU when pacing is all that holds it up. */
uint64_t paced_duration_ps(const GpuConfig *gpu, const Launch *launch,
                           const CapturingGpu *capturing);

/* When a paced access to local memory is done. Only a queue that is longer than memory's latency
 * costs anything: it means that memory is the bottleneck here, though it was not in the capture. */
ALWAYS_INLINE uint64_t paced_done_ps(uint64_t ready_ps, uint64_t served_ps, uint64_t latency_ps)
{
    return served_ps > ready_ps + latency_ps ? served_ps - latency_ps : ready_ps;
}

/* Whether the native time covers translating a local mapping of 2^shift bytes. */
ALWAYS_INLINE bool pace_covers_translation(unsigned shift)
{
    return shift == BLOCK_SHIFT;
}

/* A timed capture records no dependences. But a load whose PC comes round again needs its register
 * back, so it waits for the loads of the loop's previous turn. */
ALWAYS_INLINE bool paced_load_repeats_loop(uint32_t pc, uint32_t previous_load_pc)
{
    return pc <= previous_load_pc;
}
