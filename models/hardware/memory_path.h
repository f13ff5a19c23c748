/* The time that one line takes, from an SM through its caches to its GPU's memory. */
#pragma once

#include "models/hardware/machine.h"

/* Times of a request: a load is back at `done_ps`; a store frees its warp then, and is in memory
 * at `landed_ps`. */
typedef struct {
    uint64_t done_ps, landed_ps;
} LineTiming;

/* Added to the sectors of a store so small that L2 must fetch the rest. */
enum { PART_OF_A_SECTOR = 1 << LINE_STATE_BITS };

/* Steps through the lines of a range, with the sectors that it covers in each. */
typedef struct {
    uint64_t line;
    unsigned sectors;
    int sectors_left; /* from the start of this line */
} LineCursor;

ALWAYS_INLINE unsigned first_sectors(int count)
{
    return count >= SECTORS_PER_LINE ? ALL_SECTORS : (1U << (count & 3)) - 1;
}

ALWAYS_INLINE LineCursor first_line(OpKind kind, uint64_t address, uint64_t bytes)
{
    unsigned offset = address % LINE_BYTES;
    int count = (int)((offset + bytes + SECTOR_BYTES - 1) / SECTOR_BYTES);
    unsigned small_store = kind == OP_WRITE && bytes < SECTOR_BYTES ? PART_OF_A_SECTOR : 0;
    return (LineCursor){address / LINE_BYTES,
                        (first_sectors(count) & (unsigned)ALL_SECTORS << offset / SECTOR_BYTES) |
                            small_store,
                        count};
}

ALWAYS_INLINE LineCursor next_line(LineCursor at)
{
    int count = at.sectors_left - SECTORS_PER_LINE;
    return (LineCursor){at.line + 1, first_sectors(count) | (at.sectors & PART_OF_A_SECTOR), count};
}

#define FOR_EACH_LINE(at, kind, address, bytes)                                                    \
    for (LineCursor at = first_line(kind, address, bytes); (at).sectors_left > 0;                  \
         (at) = next_line(at))

/* What the lines of one access ask of a GPU's L2 and memory. They queue together. */
typedef struct {
    uint64_t port_ps, memory_ps;
    bool reached_l2, read_memory;
} MemoryWork;

ALWAYS_INLINE void use_l2(Gpu *gpu, OpKind kind, uint64_t line, unsigned sectors, MemoryWork *work)
{
    const Machine *machine = gpu->machine;
    unsigned displaced = 0;
    unsigned missing = cache_access(
        &gpu->l2, line, (sectors & ALL_SECTORS) | (kind == OP_READ ? 0 : LINE_DIRTY), &displaced);
    gpu->stats.l2_lookups++;
    work->reached_l2 = true;
    if (!missing)
        return;
    unsigned read = kind == OP_WRITE && !(sectors & PART_OF_A_SECTOR) ? 0 : sector_count(missing);
    unsigned written = displaced & LINE_DIRTY ? sector_count(displaced) : 0;
    gpu->stats.l2_misses++;
    gpu->stats.memory_bytes += (uint64_t)(read + written) * SECTOR_BYTES;
    work->read_memory |= read != 0;
    work->memory_ps += (uint64_t)machine->memory_read_ps[read] + machine->memory_write_ps[written];
}

/* When memory has served the work, without its latency. */
ALWAYS_INLINE uint64_t queue_for_memory(Gpu *gpu, const MemoryWork *work, uint64_t ready_ps)
{
    return work->memory_ps
               ? resource_use(&gpu->memory, gpu->machine->queue->now_ps, ready_ps, work->memory_ps)
               : ready_ps;
}

static inline uint64_t memory_latency_ps(const Machine *machine, bool l2_hit)
{
    return l2_hit ? machine->config.cache.l2_latency_ps : machine->config.gpu.memory_latency_ps;
}

/* Returns the sectors that L1 lacks. Only loads use it. */
ALWAYS_INLINE unsigned use_l1(Sm *sm, uint64_t line, unsigned sectors)
{
    unsigned displaced = 0;
    unsigned missing = cache_access(&sm->l1, line, sectors, &displaced);
    sm->gpu->stats.l1_lookups++;
    sm->gpu->stats.l1_misses += missing != 0;
    return missing;
}

ALWAYS_INLINE void use_local_line(Sm *sm, OpKind kind, uint64_t line, unsigned sectors,
                                  MemoryWork *work)
{
    if (kind == OP_READ && !(sectors = use_l1(sm, line, sectors)))
        return;
    work->port_ps += sm->gpu->machine->l2_ps[kind != OP_READ][sector_count(sectors)];
    use_l2(sm->gpu, kind, line, sectors, work);
}

/* Whole lines of one page, two to 32 of them. `paced` ones pass L1 by. */
void use_local_lines(Sm *sm, OpKind kind, uint64_t line, unsigned lines, bool paced,
                     MemoryWork *work);

ALWAYS_INLINE LineTiming time_local_work(Gpu *gpu, OpKind kind, const MemoryWork *work,
                                         uint64_t ready_ps)
{
    const Machine *machine = gpu->machine;
    if (!work->reached_l2)
        return (LineTiming){ready_ps + machine->config.cache.l1_latency_ps, 0};
    uint64_t port_ps = resource_use(&gpu->l2_port, machine->queue->now_ps, ready_ps, work->port_ps);
    uint64_t served_ps = queue_for_memory(gpu, work, ready_ps);
    served_ps = MAX(served_ps, port_ps);
    uint64_t latency_ps = memory_latency_ps(machine, !work->read_memory);
    return kind == OP_WRITE ? (LineTiming){served_ps, served_ps + latency_ps / 2}
                            : (LineTiming){served_ps + latency_ps, 0};
}

/* native_ns has paid for local latency and ordinary queueing. Only a longer queue, which means that
 * memory is the bottleneck here although it was not on the capturing GPU, costs more. */
ALWAYS_INLINE LineTiming time_paced_work(Gpu *gpu, const MemoryWork *work, uint64_t ready_ps)
{
    uint64_t served_ps = queue_for_memory(gpu, work, ready_ps);
    uint64_t paid_ps = gpu->machine->config.gpu.memory_latency_ps;
    return (LineTiming){served_ps > ready_ps + paid_ps ? served_ps - paid_ps : ready_ps, 0};
}
