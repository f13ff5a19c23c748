#include "models/hardware/machine.h"

#include "models/hardware/memory/remote_cache.h"
#include "models/hardware/sm/warp.h"
#include "models/observers/line_audit.h"

#include <string.h>

enum { IOMMU_WAYS = 8 };

static unsigned log2_of(uint64_t power_of_two)
{
    return (unsigned)__builtin_ctzll(power_of_two);
}

static void add_tlbs(Gpu *gpu, const MachineConfig *config)
{
    for (int level = 0; level < TLB_LEVELS; level++) {
        const TlbLevelConfig *tlb = &config->tlb.levels[level];
        uint64_t sharers = tlb->shared_by_sms ? tlb->shared_by_sms : config->gpu.sms;
        gpu->tlb_counts[level] = (unsigned)divide_up(config->gpu.sms, sharers);
        gpu->tlbs[level] = g_new(Tlb, gpu->tlb_counts[level]);
        for (unsigned i = 0; i < gpu->tlb_counts[level]; i++)
            gpu->tlbs[level][i] = tlb_new(tlb->entries, tlb->ways);
        for (unsigned sm = 0; sm < config->gpu.sms; sm++)
            gpu->sms[sm].tlbs[level] = &gpu->tlbs[level][sm / sharers];
    }
    gpu->policy_tlbs = g_ptr_array_new_with_free_func(tlb_free);
    gpu->walk_cache = tlb_new(config->tlb.walk_cache_entries, 0);
    gpu->walkers = resource_pool_new(config->tlb.walkers);
    gpu->iommu = tlb_new(config->host.iommu_entries, IOMMU_WAYS);
    gpu->iommu_walkers = resource_pool_new(config->host.iommu_walkers);
}

static void gpu_init(Gpu *gpu, Machine *machine, UmsimProcessor id)
{
    const MachineConfig *config = &machine->config;
    gpu->machine = machine;
    gpu->id = id;
    gpu->routes = machine->topology->routes[id];
    gpu->l2 = cache_new(
        cache_shape(config->cache.l2_bytes * config->cache.l2_distinct_share / MILLIONTHS));
    gpu->sms = g_new0(Sm, config->gpu.sms);
    for (unsigned i = 0; i < config->gpu.sms; i++) {
        gpu->sms[i].gpu = gpu;
        gpu->sms[i].index = i;
        gpu->sms[i].l1 = cache_new(cache_shape(config->cache.l1_bytes));
    }
    add_tlbs(gpu, config);
    fault_unit_init(gpu);
    for (int direction = 0; direction < COPY_DIRECTIONS; direction++)
        copy_engine_init(&gpu->copy_engines[direction], gpu);
}

static void gpu_clear(Gpu *gpu)
{
    for (unsigned i = 0; i < gpu->machine->config.gpu.sms; i++) {
        g_free(gpu->sms[i].l1.sets);
        g_free(gpu->sms[i].lines_in_flight);
    }
    for (int level = 0; level < TLB_LEVELS; level++) {
        for (unsigned i = 0; i < gpu->tlb_counts[level]; i++)
            g_free(gpu->tlbs[level][i].entries);
        g_free(gpu->tlbs[level]);
    }
    fault_unit_clear(&gpu->faults);
    g_queue_clear_full(&gpu->notifications, g_free);
    g_ptr_array_unref(gpu->policy_tlbs);
    g_free(gpu->walk_cache.entries);
    g_free(gpu->walkers.servers);
    g_free(gpu->iommu.entries);
    g_free(gpu->iommu_walkers.servers);
    g_free(gpu->l2.sets);
    g_free(gpu->sms);
}

static void derive_constants(Machine *machine, bool atomics_are_system_wide)
{
    const MachineConfig *config = &machine->config;
    machine->geometry = (PageGeometry){
        .page_shift = log2_of(config->host.page_bytes),
        .pages_per_block = (unsigned)(UMSIM_BLOCK_BYTES / config->host.page_bytes),
        /* Separate frames are not contiguous, so no mapping spans two. */
        .largest_shift = {BLOCK_SHIFT, log2_of(config->gpu.frame_bytes)},
        .fixed_shift = config->gpu.page_bytes == SETTING_AUTO ? 0 : log2_of(config->gpu.page_bytes),
    };
    machine->permission_for_atomics = atomics_are_system_wide ? PERMIT_ATOMIC : PERMIT_WRITE;
    for (uint64_t sectors = 1; sectors <= SECTORS_PER_LINE; sectors++) {
        uint64_t bytes = sectors * SECTOR_BYTES;
        uint64_t l2_ps = transfer_time_ps(bytes, config->cache.l2_bandwidth);
        machine->l2_ps[0][sectors] = (uint32_t)l2_ps;
        machine->l2_ps[1][sectors] = (uint32_t)MAX(l2_ps, config->cache.l2_write_gap_ps);
        uint64_t memory_ps = transfer_time_ps(bytes, config->gpu.memory_bandwidth);
        machine->memory_read_ps[sectors] = (uint32_t)MAX(memory_ps, config->gpu.memory_read_gap_ps);
        machine->memory_write_ps[sectors] =
            (uint32_t)MAX(memory_ps, config->gpu.memory_write_gap_ps);
        machine->host_memory_ps[sectors] =
            (uint32_t)transfer_time_ps(bytes, config->host.memory_bandwidth);
    }
    for (unsigned sectors = 1; sectors <= ALL_SECTORS; sectors++) {
        unsigned count = sector_count(sectors);
        machine->fill_costs[sectors] =
            (MemoryCost){machine->memory_read_ps[count], count * SECTOR_BYTES};
        machine->write_back_costs[sectors | LINE_DIRTY] =
            (MemoryCost){machine->memory_write_ps[count], count * SECTOR_BYTES};
    }
    for (int level = 0; level < TLB_LEVELS; level++)
        machine->tlb_extra_shift[level] = log2_of(config->tlb.levels[level].pages_per_entry);
}

Machine *machine_new(EventQueue *queue, const MachineConfig *config, Topology *topology,
                     uint64_t seed, bool atomics_are_system_wide)
{
    Machine *machine = g_new0(Machine, 1);
    machine->queue = queue;
    machine->config = *config;
    machine->topology = topology;
    machine->random.state = seed;
    machine->grids = g_ptr_array_new();
    machine->host_lines = g_new0(HostLine, HOST_LINE_SLOTS);
    machine->host_tlb = tlb_new(config->tlb.host_entries, config->tlb.host_ways);
    machine->host_walk_cache = tlb_new(config->tlb.walk_cache_entries, 0);
    machine->host_walkers = resource_pool_new(config->tlb.host_walkers);
    machine->line_caches = g_ptr_array_new_with_free_func(line_cache_free);
    machine->all_gpus = (UMSIM_ONLY(topology->gpu_count) - 1) << UMSIM_GPU(0);
    machine->gpus = g_new0(Gpu, topology->gpu_count + 1);
    pool_init(&machine->pending_accesses, sizeof(PendingAccess));
    pool_init(&machine->pending_pieces, sizeof(PendingPiece));
    derive_constants(machine, atomics_are_system_wide);
    address_map_init(&machine->leaves[UMSIM_CPU]);
    UMSIM_FOR_EACH_PROCESSOR (id, machine->all_gpus) {
        address_map_init(&machine->leaves[id]);
        gpu_init(&machine->gpus[id], machine, id);
    }
    return machine;
}

void machine_free(Machine *machine)
{
    UMSIM_FOR_EACH_PROCESSOR (id, machine->all_gpus)
        gpu_clear(&machine->gpus[id]);
    for (int id = 0; id < MOST_PROCESSORS; id++)
        address_map_clear(&machine->leaves[id], leaf_free);
    pool_clear(&machine->pending_accesses);
    pool_clear(&machine->pending_pieces);
    topology_free(machine->topology);
    g_ptr_array_unref(machine->grids);
    g_ptr_array_unref(machine->line_caches);
    if (machine->line_audit)
        line_audit_free(machine->line_audit);
    g_free(machine->host_tlb.entries);
    g_free(machine->host_walk_cache.entries);
    g_free(machine->host_walkers.servers);
    g_free(machine->host_lines);
    g_free(machine->gpus);
    g_free(machine);
}

void machine_reset_stats(Machine *machine)
{
    UMSIM_FOR_EACH_PROCESSOR (id, machine->all_gpus)
        machine->gpus[id].stats = (GpuStats){0};
    memset(machine->topology->traffic, 0, sizeof machine->topology->traffic);
    for (guint i = 0; i < machine->topology->links->len; i++) {
        Link *link = machine->topology->links->pdata[i];
        for (int side = 0; side < 2; side++)
            link->channels[side].payload_bytes = link->channels[side].busy_ps = 0;
    }
}

PageLeaf *machine_add_leaf(Machine *machine, UmsimProcessor processor, uint64_t address)
{
    PageLeaf *leaf =
        g_malloc0(sizeof *leaf + (machine->config.counters.enabled ? sizeof(AccessCounters) : 0));
    address_map_insert(&machine->leaves[processor], address >> BLOCK_SHIFT, leaf);
    return leaf;
}

PageLeaf *gpu_recall_leaf(Gpu *gpu, RecentLeaf *recent, uint64_t address)
{
    *recent = (RecentLeaf){address | (UMSIM_BLOCK_BYTES - 1),
                           machine_leaf(gpu->machine, gpu->id, address)};
    return recent->leaf;
}

AccessTally *machine_recall_tally(Machine *machine, TallySpan *recent, const PageLeaf *leaf,
                                  uint64_t address)
{
    *recent = machine->hooks.tally_at(machine->hooks.driver, leaf, address);
    return recent->tally;
}

void machine_forget_tallies(Machine *machine)
{
    memset(machine->recent_tallies, 0, sizeof machine->recent_tallies);
}
