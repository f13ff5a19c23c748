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
    uint64_t sectors_left; /* a bit each, from the start of this line */
    unsigned small_store;  /* PART_OF_A_SECTOR, or 0 */
} LineCursor;

/* A range of up to this length has its sectors in one cursor. */
enum { LONGEST_CURSOR_BYTES = 15 * LINE_BYTES };

ALWAYS_INLINE LineCursor line_cursor(uint64_t line, uint64_t sectors_left, unsigned small_store)
{
    return (LineCursor){line, (sectors_left & ALL_SECTORS) | small_store, sectors_left,
                        small_store};
}

ALWAYS_INLINE unsigned small_store_of(OpKind kind, uint64_t bytes)
{
    return kind == OP_WRITE && bytes < SECTOR_BYTES ? PART_OF_A_SECTOR : 0;
}

ALWAYS_INLINE LineCursor first_line(uint64_t address, uint64_t bytes, unsigned small_store)
{
    uint64_t offset = address % LINE_BYTES;
    return line_cursor(address / LINE_BYTES,
                       (UINT64_C(2) << (offset + bytes - 1) / SECTOR_BYTES) -
                           (UINT64_C(1) << offset / SECTOR_BYTES),
                       small_store);
}

ALWAYS_INLINE LineCursor next_line(LineCursor at)
{
    return line_cursor(at.line + 1, at.sectors_left >> SECTORS_PER_LINE, at.small_store);
}

/* Where the part of a longer range that starts at `address` ends. */
ALWAYS_INLINE uint64_t cursor_end(uint64_t address, uint64_t end)
{
    return MIN(end, address / LINE_BYTES * LINE_BYTES + LONGEST_CURSOR_BYTES);
}

#define FOR_EACH_LINE(at, kind, address, bytes)                                                    \
    for (uint64_t from_ = (address), end_ = from_ + (bytes); from_ < end_;                         \
         from_ = cursor_end(from_, end_))                                                          \
        for (LineCursor at =                                                                       \
                 first_line(from_, cursor_end(from_, end_) - from_, small_store_of(kind, bytes));  \
             (at).sectors_left; (at) = next_line(at))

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
    bool reads = kind != OP_WRITE || sectors & PART_OF_A_SECTOR;
    const MemoryCost *fill = &machine->fill_costs[reads ? missing : 0];
    const MemoryCost *write_back = &machine->write_back_costs[displaced];
    gpu->stats.l2_misses++;
    gpu->stats.memory_bytes += fill->bytes + write_back->bytes;
    work->read_memory |= reads;
    work->memory_ps += (uint64_t)fill->time_ps + write_back->time_ps;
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
    if (missing)
        sm->gpu->stats.l1_misses++;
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

/* `paced` ones pass L1 by. */
ALWAYS_INLINE void use_local_line_as(Sm *sm, Gpu *gpu, OpKind kind, bool paced, LineCursor at,
                                     MemoryWork *work)
{
    if (paced)
        use_l2(gpu, kind, at.line, at.sectors, work);
    else
        use_local_line(sm, kind, at.line, at.sectors, work);
}

/* For a range within one page, which is quicker than line by line from this length on. */
enum { SHORTEST_STREAM_BYTES = 3 * LINE_BYTES };
void use_local_range(Sm *sm, OpKind kind, uint64_t address, uint64_t bytes, bool paced,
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
    if (!work->memory_ps)
        return (LineTiming){ready_ps, 0};
    uint64_t served_ps = queue_for_memory(gpu, work, ready_ps);
    uint64_t paid_ps = gpu->machine->config.gpu.memory_latency_ps;
    return (LineTiming){served_ps > ready_ps + paid_ps ? served_ps - paid_ps : ready_ps, 0};
}
