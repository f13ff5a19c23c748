/* The time that an access takes from an SM, through L1 and L2, to its GPU's own memory. The lines
 * are first looked up, which adds to a MemoryWork, and the work is then timed as one. A paced
 * access passes L1 by: see pacing.h. */
#pragma once

#include "models/hardware/memory/gpu_memory.h"
#include "models/hardware/memory/l1_cache.h"
#include "models/hardware/pacing.h"

ALWAYS_INLINE void use_local_line(L1Cache *l1, GpuMemory *memory, OpKind kind, bool paced,
                                  uint64_t line, unsigned sectors, MemoryWork *work)
{
    if (!paced) {
        if (kind == OP_READ && !(sectors = use_l1(l1, line, sectors)))
            return;
        work->port_ps += memory->l2_ps[kind != OP_READ][sector_count(sectors)];
    }
    use_l2(memory, kind, line, sectors, work);
}

/* From this length on, use_local_range is quicker than going line by line. */
enum { SHORTEST_STREAM_BYTES = 3 * LINE_BYTES };

/* The range must lie within one page. */
void use_local_range(L1Cache *l1, GpuMemory *memory, OpKind kind, bool paced, uint64_t address,
                     uint64_t bytes, MemoryWork *work);

ALWAYS_INLINE LineTiming time_local_work(GpuMemory *memory, OpKind kind, bool paced,
                                         const MemoryWork *work, uint64_t ready_ps)
{
    if (paced)
        return (LineTiming){work->dram_ps
                                ? paced_done_ps(ready_ps, queue_for_dram(memory, work, ready_ps),
                                                memory->dram_latency_ps)
                                : ready_ps,
                            0};
    if (!work->reached_l2)
        return (LineTiming){ready_ps + memory->l1_latency_ps, 0};
    uint64_t port_ps =
        resource_use(&memory->l2_port, memory->queue->now_ps, ready_ps, work->port_ps);
    uint64_t served_ps = queue_for_dram(memory, work, ready_ps);
    served_ps = MAX(served_ps, port_ps);
    uint64_t latency_ps = memory_latency_ps(memory, !work->read_dram);
    return kind == OP_WRITE ? (LineTiming){served_ps, served_ps + latency_ps / 2}
                            : (LineTiming){served_ps + latency_ps, 0};
}
