#include "models/policy_runtime/oracle/items.h"

#include "models/hardware/sm/occupancy.h"

UmsimProcessors item_gpus(const MachineSpec *spec, const TraceItem *item, bool spreads)
{
    if (item->gpu != NO_GPU && !spreads)
        return UMSIM_ONLY(UMSIM_GPU(item->gpu));
    UmsimProcessors gpus =
        item->allowed_gpus ? (UmsimProcessors)item->allowed_gpus << UMSIM_GPU(0) : spec->gpus;
    return item->kind == ITEM_FILL || item->kind == ITEM_COPY ? gpus & -gpus : gpus;
}

UmsimKernel item_kernel(const MachineSpec *spec, const TraceItem *item, uint64_t index,
                        bool spreads)
{
    const Launch *launch = &item->launch;
    uint64_t fitting = launch_ctas_per_sm(&spec->config.gpu, launch);
    return (UmsimKernel){index,
                         item->name,
                         {launch->grid[0], launch->grid[1], launch->grid[2]},
                         {launch->block[0], launch->block[1], launch->block[2]},
                         launch_ctas(launch),
                         item_gpus(spec, item, spreads),
                         MAX(1, fitting)};
}

UmsimAllocation item_allocation(const TraceItem *item, uint64_t index, bool spreads)
{
    static const UmsimMemoryKind kinds[] = {[MEMORY_MANAGED] = UMSIM_MEMORY_MANAGED,
                                            [MEMORY_PINNED] = UMSIM_MEMORY_PINNED,
                                            [MEMORY_SYSTEM] = UMSIM_MEMORY_SYSTEM,
                                            [MEMORY_DEVICE] = UMSIM_MEMORY_DEVICE};
    return (UmsimAllocation){.index = index,
                             .address = item->range.address,
                             .bytes = item->range.bytes,
                             .name = item->name,
                             .kind = kinds[item->memory],
                             .device = UMSIM_GPU(spreads ? 0 : MAX(item->gpu, 0))};
}
