#include "models/hardware/memory/gpu_memory.h"

static void fill_cost_tables(GpuMemory *memory, const MachineConfig *config)
{
    for (uint64_t sectors = 1; sectors <= SECTORS_PER_LINE; sectors++) {
        uint64_t bytes = sectors * SECTOR_BYTES;
        uint64_t l2_ps = transfer_time_ps(bytes, config->cache.l2_bandwidth);
        memory->l2_ps[0][sectors] = (uint32_t)l2_ps;
        memory->l2_ps[1][sectors] = (uint32_t)MAX(l2_ps, config->cache.l2_write_gap_ps);
        uint64_t dram_ps = transfer_time_ps(bytes, config->gpu.memory_bandwidth);
        memory->dram_read_ps[sectors] = (uint32_t)MAX(dram_ps, config->gpu.memory_read_gap_ps);
        memory->dram_write_ps[sectors] = (uint32_t)MAX(dram_ps, config->gpu.memory_write_gap_ps);
    }
    for (unsigned sectors = 1; sectors <= ALL_SECTORS; sectors++) {
        unsigned count = sector_count(sectors);
        memory->fill_costs[sectors] = (DramCost){memory->dram_read_ps[count], count * SECTOR_BYTES};
        memory->write_back_costs[sectors | LINE_DIRTY] =
            (DramCost){memory->dram_write_ps[count], count * SECTOR_BYTES};
    }
}

void gpu_memory_init(GpuMemory *memory, const MachineConfig *config, const EventQueue *queue)
{
    uint64_t l2_bytes = config->cache.l2_bytes * config->cache.l2_distinct_share / MILLIONTHS;
    CacheShape l2_shape = cache_shape(l2_bytes);
    *memory = (GpuMemory){
        .queue = queue,
        .l2 = {.shape = l2_shape, .ways = l2_shape.sets ? CACHE_WAYS : 0},
        .atomics = atomic_units_new(config->cache.atomic_units, config->cache.atomic_turn_ps),
        .l1_latency_ps = config->cache.l1_latency_ps,
        .l2_latency_ps = config->cache.l2_latency_ps,
        .dram_latency_ps = config->gpu.memory_latency_ps,
        .dram_bandwidth = config->gpu.memory_bandwidth};
    fill_cost_tables(memory, config);
}

void gpu_memory_add_l2_tags(GpuMemory *memory)
{
    memory->l2.sets = g_new0(CacheSet, memory->l2.shape.sets);
}

void gpu_memory_clear(GpuMemory *memory)
{
    g_free(memory->l2.sets);
    atomic_units_clear(&memory->atomics);
}

void gpu_memory_reset_stats(GpuMemory *memory)
{
    memory->used_l2_in_warm_up = gpu_memory_has_used_l2(memory);
    memory->stats = (MemoryStats){0};
}

void use_l2_for_lines(GpuMemory *memory, OpKind kind, uint64_t line, unsigned lines,
                      MemoryWork *work)
{
    uint64_t dirty = 0, sectors = kind == OP_WRITE ? 0 : lines * SECTORS_PER_LINE;
    if (!cache_add_absent(&memory->l2, line, lines,
                          ALL_SECTORS | (kind == OP_READ ? 0 : LINE_DIRTY), &dirty)) {
        for (unsigned i = 0; i < lines; i++)
            use_l2(memory, kind, line + i, ALL_SECTORS, work);
        return;
    }
    work->reached_l2 = true;
    work->read_dram |= sectors != 0;
    work->dram_ps += sectors ? (uint64_t)lines * memory->dram_read_ps[SECTORS_PER_LINE] : 0;
    for (unsigned each = 1; dirty && each <= SECTORS_PER_LINE; each++) {
        uint64_t written_lines = dirty >> 8 * each & UINT8_MAX;
        sectors += written_lines * each;
        work->dram_ps += written_lines * memory->dram_write_ps[each];
    }
    memory->stats.l2.lookups += lines;
    memory->stats.l2.misses += lines;
    memory->stats.dram_bytes += sectors * SECTOR_BYTES;
}

void use_l2_without_fill(GpuMemory *memory, uint64_t line, unsigned sectors, MemoryWork *work)
{
    if (cache_peek(&memory->l2, line)) {
        use_l2(memory, OP_READ, line, sectors, work);
        return;
    }
    const DramCost *read = &memory->fill_costs[sectors & ALL_SECTORS];
    memory->stats.dram_bytes += read->bytes;
    work->dram_ps += read->time_ps;
    work->read_dram = true;
}

uint64_t gpu_memory_stream(GpuMemory *memory, uint64_t bytes, uint64_t ready_ps)
{
    memory->stats.dram_bytes += bytes;
    return resource_use(&memory->dram, memory->queue->now_ps, ready_ps,
                        transfer_time_ps(bytes, memory->dram_bandwidth));
}

void gpu_memory_flush(GpuMemory *memory, uint64_t until_ps)
{
    cache_restart(&memory->l2, memory->l2.shape);
    resource_hold(&memory->l2_port, until_ps);
}
