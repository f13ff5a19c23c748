/* A GPU's own memory, behind its L2. It serves the GPU's SMs, its peers and the copy engines. */
#pragma once

#include "models/hardware/machine_config.h"
#include "models/hardware/memory/atomic_units.h"
#include "models/hardware/memory/lines.h"
#include "sim/engine/event_queue.h"
#include "sim/engine/resource.h"

typedef struct {
    CacheStats l2;
    uint64_t dram_bytes;
} MemoryStats;

/* What moving some sectors of a line asks of DRAM. */
typedef struct {
    uint32_t time_ps, bytes;
} DramCost;

typedef struct {
    const EventQueue *queue;
    Cache l2;
    Resource l2_port, dram;
    AtomicUnits atomics;
    MemoryStats stats;
    bool used_l2_in_warm_up;
    uint64_t l1_latency_ps, l2_latency_ps, dram_latency_ps, dram_bandwidth;
    /* These service times are indexed by the number of sectors. */
    uint32_t l2_ps[2][SECTORS_PER_LINE + 1]; /* loads, then the rest */
    uint32_t dram_read_ps[SECTORS_PER_LINE + 1], dram_write_ps[SECTORS_PER_LINE + 1];
    /* These are indexed by the sectors that a line lacks, and by the state of a displaced one. */
    DramCost fill_costs[ALL_SECTORS + 1], write_back_costs[1 << LINE_STATE_BITS];
} GpuMemory;

void gpu_memory_init(GpuMemory *memory, const MachineConfig *config, const EventQueue *queue);
void gpu_memory_clear(GpuMemory *memory);

/* An engine that looks lines up calls this first. Clearing the tags would slow any other's start.
 */
void gpu_memory_add_l2_tags(GpuMemory *memory);

void gpu_memory_reset_stats(GpuMemory *memory);

/* Empties L2, which serves nothing until then. */
void gpu_memory_flush(GpuMemory *memory, uint64_t until_ps);

/* Paced kernels never do. */
static inline bool gpu_memory_has_used_l2(const GpuMemory *memory)
{
    return memory->stats.l2.lookups || memory->used_l2_in_warm_up;
}

/* What the lines of one access ask of L2 and DRAM. They are added up, and then queue together. */
typedef struct {
    uint64_t port_ps, dram_ps;
    bool reached_l2, read_dram;
} MemoryWork;

ALWAYS_INLINE void use_l2(GpuMemory *memory, OpKind kind, uint64_t line, unsigned sectors,
                          MemoryWork *work)
{
    unsigned displaced = 0;
    unsigned missing =
        cache_access(&memory->l2, line,
                     (sectors & ALL_SECTORS) | (kind == OP_READ ? 0 : LINE_DIRTY), &displaced);
    memory->stats.l2.lookups++;
    work->reached_l2 = true;
    if (!missing)
        return;
    bool reads = kind != OP_WRITE || sectors & PART_OF_A_SECTOR;
    const DramCost *fill = &memory->fill_costs[reads ? missing : 0];
    const DramCost *write_back = &memory->write_back_costs[displaced];
    memory->stats.l2.misses++;
    memory->stats.dram_bytes += fill->bytes + write_back->bytes;
    work->read_dram |= reads;
    work->dram_ps += (uint64_t)fill->time_ps + write_back->time_ps;
}

/* As use_l2 for whole consecutive lines of one small page, but quicker when none is cached. */
void use_l2_for_lines(GpuMemory *memory, OpKind kind, uint64_t line, unsigned lines,
                      MemoryWork *work);

/* A load that L2 serves if it has the line, but does not keep otherwise. */
void use_l2_without_fill(GpuMemory *memory, uint64_t line, unsigned sectors, MemoryWork *work);

/* Returns when DRAM has served the work, without its latency. */
ALWAYS_INLINE uint64_t queue_for_dram(GpuMemory *memory, const MemoryWork *work, uint64_t ready_ps)
{
    return work->dram_ps
               ? resource_use(&memory->dram, memory->queue->now_ps, ready_ps, work->dram_ps)
               : ready_ps;
}

static inline uint64_t memory_latency_ps(const GpuMemory *memory, bool hits_l2)
{
    return hits_l2 ? memory->l2_latency_ps : memory->dram_latency_ps;
}

/* Returns when DRAM has read or written bulk data, which passes L2 by. */
uint64_t gpu_memory_stream(GpuMemory *memory, uint64_t bytes, uint64_t ready_ps);
