/* Host memory, as the GPUs' requests and copies see it. */
#pragma once

#include "models/hardware/host/iommu.h"
#include "models/hardware/machine_spec.h"
#include "models/hardware/memory/atomic_units.h"
#include "sim/random.h"

enum { CONTENDED_LINES = 4096 };

/* Stores and atomics to one line take turns. */
typedef struct {
    uint64_t line;
    Resource turns;
} ContendedLine;

typedef struct {
    HostConfig config;
    Resource dram[TRACE_MOST_GPUS]; /* by home: see Topology.homes */
    AtomicUnits atomics;
    uint32_t dram_ps[SECTORS_PER_LINE + 1]; /* by the number of sectors */
    ContendedLine *lines;                   /* a hash table that forgets on a collision */
} HostMemory;

/* One GPU's way into host memory. */
typedef struct {
    unsigned home;
    Iommu iommu;
    Resource new_lines;
    uint64_t writes_done_ps; /* its loads may not pass its stores */
} HostPort;

void host_memory_init(HostMemory *memory, const MachineConfig *machine);
void host_memory_clear(HostMemory *memory);

static inline HostPort host_port_new(const HostConfig *config, unsigned home)
{
    IommuShape shape = {config->iommu_entries, config->iommu_page_bytes, config->iommu_walkers,
                        config->iommu_miss_latency_ps};
    return (HostPort){home, .iommu = iommu_new(shape)};
}

static inline void host_port_clear(HostPort *port)
{
    iommu_clear(&port->iommu);
}

/* Returns when a write's turn on its line begins. */
ALWAYS_INLINE uint64_t host_memory_await_line(HostMemory *memory, HostPort *port, uint64_t line,
                                              uint64_t now_ps, uint64_t ready_ps)
{
    uint64_t gap_ps = memory->config.same_line_gap_ps;
    if (!gap_ps && !memory->config.new_line_gap_ps)
        return ready_ps;
    ContendedLine *slot = &memory->lines[hash_reduce(hash_quick(line), CONTENDED_LINES)];
    if (slot->line != line) {
        *slot = (ContendedLine){line, {0}};
        ready_ps = resource_use(&port->new_lines, now_ps, ready_ps, memory->config.new_line_gap_ps);
    }
    return resource_use(&slot->turns, now_ps, ready_ps, gap_ps) - gap_ps;
}

/* Returns when a request for `sectors` of one line has been served, without latency. */
ALWAYS_INLINE uint64_t host_memory_request(HostMemory *memory, HostPort *port, OpKind kind,
                                           uint64_t line, unsigned sectors, uint64_t now_ps,
                                           uint64_t ready_ps)
{
    ready_ps = iommu_translate(&port->iommu, line * LINE_BYTES, now_ps, ready_ps);
    uint64_t passes = kind == OP_ATOMIC ? 2 : 1; /* it reads, and writes back */
    uint64_t served_ps = resource_use(&memory->dram[port->home], now_ps, ready_ps,
                                      passes * memory->dram_ps[sectors]);
    if (kind != OP_READ) {
        uint64_t turn_ps = host_memory_await_line(memory, port, line, now_ps, ready_ps);
        served_ps = MAX(served_ps, turn_ps);
    }
    if (kind == OP_WRITE)
        port->writes_done_ps = now_ps + memory->config.write_latency_ps;
    return kind == OP_WRITE ? served_ps : MAX(served_ps, port->writes_done_ps);
}

/* Returns when bulk data has been read or written. */
uint64_t host_memory_stream(HostMemory *memory, const HostPort *port, uint64_t bytes,
                            uint64_t now_ps, uint64_t ready_ps);
