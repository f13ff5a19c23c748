/* A CPU that sweeps through an allocation gets whole blocks, ahead of its need. */
#pragma once

#include <umsim/policy.h>

typedef struct {
    uint64_t address; /* of the block in which the CPU last faulted */
} CpuSweep;

/* Returns the pages to prefetch along with the CPU's fault, and queues the moves beyond it. */
UmsimPages cpu_sweep_follow(UmsimContext *context, CpuSweep *sweep, const UmsimFault *fault);
