/* Translation by the host: of one GPU's requests on their way to host memory, or of the malloc
 * memory that the GPU asks it about. */
#pragma once

#include "models/hardware/mmu/tlb.h"

enum { IOTLB_WAYS = 8 };

typedef struct {
    uint64_t entries, page_bytes, walkers, miss_latency_ps;
} IommuShape;

typedef struct {
    Tlb iotlb; /* it has no ways if the machine has no IOMMU */
    ResourcePool walkers;
    unsigned page_shift;
    uint64_t miss_latency_ps;
} Iommu;

Iommu iommu_new(IommuShape shape);
void iommu_clear(Iommu *iommu);

/* Returns when the address has been translated. */
ALWAYS_INLINE uint64_t iommu_translate(Iommu *iommu, uint64_t address, uint64_t now_ps,
                                       uint64_t ready_ps)
{
    if (!iommu->iotlb.ways || tlb_access(&iommu->iotlb, address, iommu->page_shift))
        return ready_ps;
    return resource_pool_use(&iommu->walkers, now_ps, ready_ps, iommu->miss_latency_ps);
}
