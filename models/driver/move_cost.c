#include "models/driver/move_cost.h"

static uint64_t copy_ps(const Topology *topology, UmsimProcessor from, UmsimProcessor to)
{
    const Route *route =
        to == UMSIM_CPU ? &topology->routes[from][to] : &topology->routes[to][from];
    const LinkConfig *link = &route->hops[0].link->config;
    uint64_t efficiency =
        to == UMSIM_CPU ? link->copy_write_efficiency : link->copy_read_efficiency;
    return (uint64_t)((double)UMSIM_BLOCK_BYTES * PS_PER_NS * 1e9 * MILLIONTHS /
                      ((double)route->bandwidth * (double)efficiency));
}

UmsimMoveCost move_cost(const DriverCosts *costs, const Topology *topology, uint64_t page_bytes,
                        UmsimMemoryKind kind, UmsimProcessor from, UmsimProcessor to)
{
    uint64_t pages = UMSIM_BLOCK_BYTES / page_bytes;
    bool is_staged = from != UMSIM_CPU && to != UMSIM_CPU && !topology->routes[to][from].hop_count;
    UmsimMoveCost cost = {.copy_ps = is_staged ? copy_ps(topology, from, UMSIM_CPU) +
                                                     copy_ps(topology, UMSIM_CPU, to)
                                               : copy_ps(topology, from, to),
                          .work_ps = costs->block_ps + costs->gpu_unmap_ps + costs->gpu_map_ps};
    if (kind == UMSIM_MEMORY_SYSTEM)
        cost.work_ps += pages * costs->system_page_ps;
    if (from == UMSIM_CPU) {
        cost.serial_ps = costs->cpu_unmap_ps + pages * costs->cpu_unmap_page_ps;
        cost.work_ps += cost.serial_ps + pages * costs->copy_page_ps + costs->frame_ps;
    } else if (to == UMSIM_CPU) {
        cost.work_ps += costs->evict_ps + pages * (costs->evict_page_ps + costs->copy_page_ps);
        cost.cpu_map_ps = costs->cpu_fault_ps + pages * costs->cpu_map_page_ps;
    } else {
        cost.work_ps += costs->gpu_unmap_ps + costs->gpu_map_ps + costs->frame_ps;
    }
    return cost;
}
