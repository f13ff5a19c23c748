/* The IOMMU through which one GPU's requests reach host memory. */
#pragma once

#include "models/hardware/machine_spec.h"
#include "models/hardware/mmu/tlb.h"

enum { IOTLB_WAYS = 8 };

typedef struct {
    Tlb iotlb; /* it has no ways if the machine has no IOMMU */
    ResourcePool walkers;
    unsigned page_shift;
    uint64_t miss_latency_ps;
} Iommu;

Iommu iommu_new(const HostConfig *config);
void iommu_clear(Iommu *iommu);

/* Returns when the address has been translated. */
ALWAYS_INLINE uint64_t iommu_translate(Iommu *iommu, uint64_t address, uint64_t now_ps,
                                       uint64_t ready_ps)
{
    if (!iommu->iotlb.ways || tlb_access(&iommu->iotlb, address, iommu->page_shift))
        return ready_ps;
    return resource_pool_use(&iommu->walkers, now_ps, ready_ps, iommu->miss_latency_ps);
}
