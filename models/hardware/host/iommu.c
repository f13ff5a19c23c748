#include "models/hardware/host/iommu.h"

#include "models/hardware/machine_spec.h"

Iommu iommu_new(IommuShape shape)
{
    return (Iommu){.iotlb = tlb_new(shape.entries, IOTLB_WAYS),
                   .walkers = resource_pool_new(shape.walkers),
                   .page_shift = log2_of(shape.page_bytes),
                   .miss_latency_ps = shape.miss_latency_ps};
}

void iommu_clear(Iommu *iommu)
{
    tlb_clear(&iommu->iotlb);
    g_free(iommu->walkers.servers);
}
