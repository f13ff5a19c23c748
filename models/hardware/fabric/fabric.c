#include "models/hardware/fabric/fabric.h"

void fabric_attach(Fabric *fabric, FabricPort *port, UmsimProcessor gpu, GpuMemory *memory)
{
    fabric->gpu_memories[gpu] = memory;
    *port =
        (FabricPort){fabric, gpu, fabric->topology->routes[gpu],
                     host_port_new(&fabric->spec->config.host, fabric->topology->homes[gpu]), 0};
}

void fabric_detach(FabricPort *port)
{
    host_port_clear(&port->host);
}

static uint64_t stream_memory(const FabricPort *port, UmsimProcessor processor, uint64_t bytes,
                              uint64_t ready_ps)
{
    const Fabric *fabric = port->fabric;
    return processor == UMSIM_CPU
               ? host_memory_stream(fabric->host_memory, &port->host, bytes, fabric->queue->now_ps,
                                    ready_ps)
               : gpu_memory_stream(fabric->gpu_memories[processor], bytes, ready_ps);
}

uint64_t fabric_copy(const FabricPort *port, UmsimProcessor from, UmsimProcessor to, uint64_t bytes,
                     uint64_t wire_bytes, uint64_t ready_ps)
{
    const Fabric *fabric = port->fabric;
    if (from == UMSIM_NOWHERE)
        return stream_memory(port, to, bytes, ready_ps);
    uint64_t read_ps = stream_memory(port, from, bytes, ready_ps);
    uint64_t written_ps = stream_memory(port, to, bytes, ready_ps);
    bool pushes = from == port->gpu;
    uint64_t carried_ps = route_stream(&port->routes[pushes ? to : from], pushes, wire_bytes,
                                       fabric->queue->now_ps, ready_ps);
    return MAX(carried_ps, MAX(read_ps, written_ps));
}

void fabric_hold_requests(Fabric *fabric, uint64_t until_ps)
{
    const LinkGraph *graph = &fabric->topology->graph;
    for (guint i = 0; i < graph->links->len; i++)
        for (int side = 0; side < 2; side++)
            resource_hold(&link_graph_link(graph, i)->channels[side].requests, until_ps);
}

static uint64_t deliver(FabricPort *port, UmsimProcessor to, uint64_t bytes, uint64_t carried_ps)
{
    if (to != UMSIM_CPU)
        gpu_memory_stream(port->fabric->gpu_memories[to], bytes, port->fabric->queue->now_ps);
    fabric_hold_fence(port, carried_ps + 2 * port->routes[to].latency_ps);
    return carried_ps;
}

uint64_t fabric_send_packet(FabricPort *port, UmsimProcessor to, uint64_t payload_bytes,
                            uint64_t overhead_bytes)
{
    uint64_t now_ps = port->fabric->queue->now_ps;
    return deliver(port, to, payload_bytes,
                   route_packet(&port->routes[to], payload_bytes, overhead_bytes, now_ps));
}

uint64_t fabric_send_bulk(FabricPort *port, UmsimProcessor to, uint64_t bytes)
{
    uint64_t now_ps = port->fabric->queue->now_ps;
    return deliver(port, to, bytes, route_stream(&port->routes[to], true, bytes, now_ps, now_ps));
}
