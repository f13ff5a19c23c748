/* The way from a GPU to any other memory: over the links of a route, and into the home's L2 and
 * DRAM, or into host memory. Nothing else lets one GPU touch another. */
#pragma once

#include "models/hardware/fabric/topology.h"
#include "models/hardware/host/host_memory.h"
#include "models/hardware/machine_spec.h"
#include "models/hardware/memory/gpu_memory.h"

typedef struct {
    const MachineSpec *spec;
    EventQueue *queue;
    Topology *topology;
    HostMemory *host_memory;
    GpuMemory *gpu_memories[MOST_PROCESSORS];
} Fabric;

/* Where one GPU joins the fabric. */
typedef struct {
    const Fabric *fabric;
    UmsimProcessor gpu;
    const Route *routes; /* to each processor */
    HostPort host;
    uint64_t sent_until_ps; /* when all that policies have sent from here is confirmed */
} FabricPort;

void fabric_attach(Fabric *fabric, FabricPort *port, UmsimProcessor gpu, GpuMemory *memory);
void fabric_detach(FabricPort *port);

/* A load, store or atomic on some sectors of one line. With `skips_l2`, a load that misses the
 * home's L2 is not kept there. They take `wire_bytes` on the links, or with 0 their own size. */
ALWAYS_INLINE LineTiming fabric_request(FabricPort *port, UmsimProcessor home, OpKind kind,
                                        uint64_t line, unsigned sectors, uint64_t ready_ps,
                                        bool skips_l2, unsigned wire_bytes)
{
    const Fabric *fabric = port->fabric;
    const Route *route = &port->routes[home];
    uint64_t now_ps = fabric->queue->now_ps;
    uint64_t carried_ps = wire_bytes
                              ? route_resized_request(route, kind, sector_count(sectors),
                                                      wire_bytes, now_ps, ready_ps)
                              : route_request(route, kind, sector_count(sectors), now_ps, ready_ps);
    uint64_t served_ps = 0, latency_ps = 2 * route->latency_ps;
    if (home == UMSIM_CPU) {
        served_ps = host_memory_request(fabric->host_memory, &port->host, kind, line,
                                        sector_count(sectors), now_ps, ready_ps);
        latency_ps += fabric->host_memory->config.memory_latency_ps;
    } else {
        GpuMemory *memory = fabric->gpu_memories[home];
        MemoryWork work = {0};
        if (G_UNLIKELY(skips_l2 && kind == OP_READ))
            use_l2_without_fill(memory, line, sectors, &work);
        else
            use_l2(memory, kind, line, sectors, &work);
        served_ps = queue_for_dram(memory, &work, ready_ps);
        latency_ps += memory_latency_ps(memory, !work.read_dram);
    }
    served_ps = MAX(served_ps, carried_ps);
    /* A kernel ends only when a round trip has confirmed its stores. */
    return kind == OP_WRITE ? (LineTiming){served_ps, served_ps + latency_ps}
                            : (LineTiming){served_ps + latency_ps, 0};
}

/* A copy engine's piece of data, which the port's GPU pushes or pulls. From UMSIM_NOWHERE, it is
 * zeroes. Returns when both memories and every link have passed it. */
uint64_t fabric_copy(const FabricPort *port, UmsimProcessor from, UmsimProcessor to, uint64_t bytes,
                     uint64_t wire_bytes, uint64_t ready_ps);

/* No load, store or atomic crosses any link before then. Copies do. */
void fabric_hold_requests(Fabric *fabric, uint64_t until_ps);

/* These send a policy's own data from now on, as one packet of stores or as bulk data, and return
 * when it has left the last link. The GPU's next fence waits for it. */
uint64_t fabric_send_packet(FabricPort *port, UmsimProcessor to, uint64_t payload_bytes,
                            uint64_t overhead_bytes);
uint64_t fabric_send_bulk(FabricPort *port, UmsimProcessor to, uint64_t bytes);

static inline void fabric_hold_fence(FabricPort *port, uint64_t until_ps)
{
    port->sent_until_ps = MAX(port->sent_until_ps, until_ps);
}
