/* What CTAs take of an SM, and so how many fit on one. */
#pragma once

#include "models/hardware/machine_config.h"
#include "traces/trace.h"

typedef struct {
    uint64_t ctas, threads, registers, shared_bytes;
} SmUse;

SmUse sm_use_of_cta(const Launch *launch);

static inline bool sm_use_fits(const GpuConfig *gpu, const SmUse *used, const SmUse *more)
{
    return used->ctas + more->ctas <= gpu->ctas_per_sm &&
           used->threads + more->threads <= gpu->threads_per_sm &&
           used->registers + more->registers <= gpu->registers_per_sm &&
           used->shared_bytes + more->shared_bytes <= gpu->shared_bytes_per_sm;
}

/* `times` is negative to take CTAs away. */
static inline void sm_use_change(SmUse *used, const SmUse *by, int times)
{
    used->ctas += (uint64_t)times * by->ctas;
    used->threads += (uint64_t)times * by->threads;
    used->registers += (uint64_t)times * by->registers;
    used->shared_bytes += (uint64_t)times * by->shared_bytes;
}

/* This is 0 if one CTA is too large for an SM. */
uint64_t launch_ctas_per_sm(const GpuConfig *gpu, const Launch *launch);

/* The bytes that are left for L1 beside the shared memory of the launch's resident CTAs. */
uint64_t launch_l1_bytes(const MachineConfig *config, const Launch *launch, unsigned gpu_count);

/* With so many warps, it hardly matters that some of them keep in step. */
bool launch_is_crowded(const GpuConfig *gpu, const Launch *launch, unsigned gpu_count);
