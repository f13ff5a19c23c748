/* What the driver's work costs on a machine, in the units that the cost models count. */
#pragma once

#include "models/analytic/kernel/multiplicity.h"
#include "models/driver/move_cost.h"
#include "models/pattern/strategy.h"

typedef struct {
    double wake_ns, batch_ns;      /* a full batch, and its replay */
    double block_op_ns, set_up_ns; /* mapping pages of one block; and more, the first time */
    double gpu_unmap_ns, evict_ns; /* for one block */
    double cpu_fault_ns;
    /* For each byte. */
    double copy_ns, peer_copy_ns, cpu_unmap_ns, cpu_map_ns, host_allocate_ns, host_zero_ns;
    double fault_work_ns, evict_work_ns;
} DriverPrices;

static inline DriverPrices driver_prices(const AnalyticTarget *target)
{
    const DriverCosts *costs = &target->driver->costs;
    const HostConfig *host = &target->hardware->host;
    const Route *route = &target->topology->routes[UMSIM_GPU(0)][UMSIM_CPU];
    double page_bytes = (double)host->page_bytes;
    double efficiency = (double)route->hops[0].link->config.copy_read_efficiency / MILLIONTHS;
    return (DriverPrices){
        .wake_ns = ns_of_ps(costs->wake_ps),
        .batch_ns = ns_of_ps(costs->batch_ps + target->driver->batch_faults * costs->fault_ps +
                             costs->fault_replay_ps + costs->fault_replay_wait_ps),
        .block_op_ns = ns_of_ps(costs->block_ps + costs->gpu_map_ps),
        .set_up_ns = ns_of_ps(costs->block_setup_ps + costs->frame_ps),
        .gpu_unmap_ns = ns_of_ps(costs->gpu_unmap_ps),
        .evict_ns = ns_of_ps(costs->evict_ps + costs->gpu_unmap_ps),
        .fault_work_ns = ns_of_ps(costs->fault_page_ps) / page_bytes,
        .evict_work_ns = ns_of_ps(costs->evict_page_ps) / page_bytes,
        .cpu_fault_ns = ns_of_ps(costs->cpu_fault_ps + costs->block_ps),
        .copy_ns = ns_of_transfer(1, route->bandwidth) / efficiency,
        .peer_copy_ns = ns_of_transfer(1, target_peer_route(target, 0)->bandwidth),
        .cpu_unmap_ns = ns_of_ps(costs->cpu_unmap_page_ps + costs->copy_page_ps) / page_bytes,
        .cpu_map_ns = ns_of_ps(costs->cpu_map_page_ps) / page_bytes,
        .host_allocate_ns = ns_of_ps(costs->host_page_ps) / page_bytes,
        .host_zero_ns = ns_of_transfer(1, host->thread_bandwidth),
    };
}

static inline MachineCosts machine_costs(const AnalyticTarget *target)
{
    const Topology *topology = target->topology;
    const DriverCosts *costs = &target->driver->costs;
    uint64_t page_bytes = target->hardware->host.page_bytes;
    UmsimProcessor gpu = UMSIM_GPU(0), peer = target->gpus > 1 ? UMSIM_GPU(1) : UMSIM_CPU;
    return (MachineCosts){
        move_cost(costs, topology, page_bytes, UMSIM_MEMORY_MANAGED, UMSIM_CPU, gpu),
        move_cost(costs, topology, page_bytes, UMSIM_MEMORY_MANAGED, gpu, UMSIM_CPU),
        move_cost(costs, topology, page_bytes, UMSIM_MEMORY_MANAGED, peer, gpu),
        topology->routes[gpu][UMSIM_CPU].bandwidth,
        target_peer_route(target, 0)->bandwidth,
        target->hardware->gpu.memory_bandwidth,
    };
}
