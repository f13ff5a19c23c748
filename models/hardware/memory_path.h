/* The time that one line takes, from an SM through its caches to memory near or far. */
#pragma once

#include "models/hardware/machine.h"

/* Times of a request: a load is back at `done_ps`; a store frees its warp then, and is in memory
 * at `landed_ps`. */
typedef struct {
    uint64_t done_ps, landed_ps;
} LineTiming;

/* Added to the sectors of a store so small that L2 must fetch the rest. */
enum { PART_OF_A_SECTOR = 1 << LINE_STATE_BITS };

/* L2 and the memory behind it, without their latency. Sets *hit if memory was not read. */
static inline uint64_t use_l2(Gpu *gpu, OpKind kind, uint64_t line, unsigned sectors,
                              uint64_t ready_ps, bool *hit)
{
    const Machine *machine = gpu->machine;
    unsigned displaced = 0;
    unsigned missing = cache_access(
        &gpu->l2, line, (sectors & ALL_SECTORS) | (kind == OP_READ ? 0 : LINE_DIRTY), &displaced);
    unsigned read = kind == OP_WRITE && !(sectors & PART_OF_A_SECTOR) ? 0 : sector_count(missing);
    unsigned written = displaced & LINE_DIRTY ? sector_count(displaced) : 0;
    gpu->stats.l2_lookups++;
    gpu->stats.l2_misses += missing != 0;
    *hit = !read;
    if (!(read + written))
        return ready_ps;
    gpu->stats.memory_bytes += (uint64_t)(read + written) * SECTOR_BYTES;
    return resource_use(&gpu->memory, machine->queue->now_ps, ready_ps,
                        (uint64_t)machine->memory_read_ps[read] +
                            machine->memory_write_ps[written]);
}

static inline uint64_t memory_latency_ps(const Machine *machine, bool l2_hit)
{
    return l2_hit ? machine->config.cache.l2_latency_ps : machine->config.gpu.memory_latency_ps;
}

/* Returns the sectors that L1 lacks. Only loads use it. */
static inline unsigned use_l1(Sm *sm, uint64_t line, unsigned sectors)
{
    unsigned displaced = 0;
    unsigned missing = cache_access(&sm->l1, line, sectors, &displaced);
    sm->gpu->stats.l1_lookups++;
    sm->gpu->stats.l1_misses += missing != 0;
    return missing;
}

static inline LineTiming access_local_line(Sm *sm, OpKind kind, uint64_t line, unsigned sectors,
                                           uint64_t ready_ps)
{
    Gpu *gpu = sm->gpu;
    const Machine *machine = gpu->machine;
    if (kind == OP_READ && !(sectors = use_l1(sm, line, sectors)))
        return (LineTiming){ready_ps + machine->config.cache.l1_latency_ps, 0};
    bool hit = false;
    uint64_t port_ps = resource_use(&gpu->l2_port, machine->queue->now_ps, ready_ps,
                                    machine->l2_ps[kind != OP_READ][sector_count(sectors)]);
    uint64_t served_ps = use_l2(gpu, kind, line, sectors, ready_ps, &hit);
    served_ps = MAX(served_ps, port_ps);
    uint64_t latency_ps = memory_latency_ps(machine, hit);
    return kind == OP_WRITE ? (LineTiming){served_ps, served_ps + latency_ps / 2}
                            : (LineTiming){served_ps + latency_ps, 0};
}

/* native_ns has paid for local latency and ordinary queueing. Only a longer queue, which means that
 * memory is the bottleneck here although it was not on the capturing GPU, costs more. */
static inline LineTiming access_paced_line(Gpu *gpu, OpKind kind, uint64_t line, unsigned sectors,
                                           uint64_t ready_ps)
{
    bool hit = false;
    uint64_t served_ps = use_l2(gpu, kind, line, sectors, ready_ps, &hit);
    uint64_t paid_ps = gpu->machine->config.gpu.memory_latency_ps;
    return (LineTiming){served_ps > ready_ps + paid_ps ? served_ps - paid_ps : ready_ps, 0};
}

LineTiming access_remote_line(Sm *sm, PageLeaf *leaf, UmsimProcessor home, OpKind kind,
                              uint64_t line, unsigned sectors, uint64_t ready_ps);

/* Lets the region around the address count again. */
void access_counter_clear(const Machine *machine, PageLeaf *leaf, uint64_t address);
