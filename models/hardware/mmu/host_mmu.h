/* The MMU at the host that several papers' machines have: one TLB and one queue of walkers, which
 * all GPUs share. tlb.host_walks says which translations come here. All times are at the host. */
#pragma once

#include "models/hardware/mmu/lookup.h"
#include "models/hardware/mmu/walkers.h"
#include "sim/engine/event_queue.h"

typedef struct {
    const TlbConfig *config;
    const EventQueue *queue;
    Tlb tlb;
    Walkers walkers;
    GArray *booked; /* the walks for faults that may not be over, oldest first */
} HostMmu;

void host_mmu_init(HostMmu *mmu, const TlbConfig *config, const EventQueue *queue);
void host_mmu_clear(HostMmu *mmu);

/* Looks in the TLB, and walks if that misses. Returns when the translation is known. */
uint64_t host_mmu_translate(HostMmu *mmu, Lookup *lookup, unsigned shift, uint64_t ready_ps);

/* Returns when a walk has found that the address is not mapped. */
uint64_t host_mmu_walk_to_fault(HostMmu *mmu, Lookup *lookup, uint64_t ready_ps);

/* A fault replay retries the GPU's faults that are still on their way here. Their walks would
 * otherwise stay queued for nobody, and delay later faults. Other GPUs' walks move up. */
void host_mmu_cancel_walks(HostMmu *mmu, UmsimProcessor gpu, uint64_t time_ps);
