/* A GPU's memory management unit (GMMU): its TLBs and walkers, and the shootdowns that empty them.
 * translation.h has the time that a lookup takes. */
#pragma once

#include "models/hardware/host/iommu.h"
#include "models/hardware/mmu/host_mmu.h"

typedef struct {
    uint64_t lookups, misses[TLB_LEVELS], walks, shootdowns;
} MmuStats;

/* A walk that a policy has asked for. Its entry is in the last TLB from the start. */
typedef struct {
    uint64_t entry, done_ps;
} PrefetchWalk;

typedef struct {
    MmuStats stats;
    uint64_t first_latency_ps;
    unsigned extra_shift[TLB_LEVELS]; /* by which an entry covers more than one mapping */
    UmsimProcessor gpu;
    const MachineSpec *spec;
    const EventQueue *queue;
    const SteeringPort *steering;
    HostMmu *host;
    uint64_t host_latency_ps; /* one way */
    Tlb *tlbs[TLB_LEVELS];
    unsigned tlb_counts[TLB_LEVELS];
    Walkers walkers;
    Iommu ats;
    GPtrArray *policy_tlbs;   /* owned */
    GPtrArray *lenders;       /* the TLBs, of any GPU, that may keep this one's entries as guests */
    PrefetchWalk *prefetches; /* by a hash of the entry; null until the first */
    UmsimOrigin origin; /* of the access under way; kept only if some policy or observer looks */
} Gmmu;

/* The TLBs that one SM looks in, from the first level to the last. */
typedef struct {
    Tlb *levels[TLB_LEVELS];
    unsigned sm;
} SmTlbs;

void gmmu_init(Gmmu *mmu, UmsimProcessor gpu, const MachineSpec *spec, const EventQueue *queue,
               const SteeringPort *steering, HostMmu *host, uint64_t host_latency_ps);
void gmmu_clear(Gmmu *mmu);

SmTlbs gmmu_tlbs_of(const Gmmu *mmu, unsigned sm);

/* The last level that has any entries. */
int gmmu_last_level(const Gmmu *mmu);

/* A fully associative TLB for a policy. The GMMU owns it, and its shootdowns reach it. */
Tlb *gmmu_add_policy_tlb(Gmmu *mmu, unsigned entries);

/* Lets this GMMU's shootdowns reach its guest entries in the lender's last TLBs. */
void gmmu_add_lender(Gmmu *mmu, const Gmmu *lender);

/* Drops what any TLB holds of these pages for this GPU. */
void gmmu_shoot_down(Gmmu *mmu, uint64_t block_address, const UmsimPages *pages);
