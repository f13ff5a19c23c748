#include "models/hardware/host/iommu.h"

Iommu iommu_new(const HostConfig *config)
{
    return (Iommu){tlb_new(config->iommu_entries, IOTLB_WAYS),
                   resource_pool_new(config->iommu_walkers), log2_of(config->iommu_page_bytes),
                   config->iommu_miss_latency_ps};
}

void iommu_clear(Iommu *iommu)
{
    tlb_clear(&iommu->iotlb);
    g_free(iommu->walkers.servers);
}
