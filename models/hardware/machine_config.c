#include "models/hardware/machine_config.h"

#include "models/hardware/fabric/topology.h"

#define PAGE_SIZE_SETTING(flags, type, field, name, default_text, description)                     \
    SETTING_QUANTITY(UNIT_BYTES, SETTING_POWER_OF_TWO | (flags), type, field, name, default_text,  \
                     4 * KIB, 2 * MIB, description)

/* The defaults are those of an H100 SXM; the presets give the sources. */
static const Setting gpu_settings[] = {
    SETTING_COUNT(GpuConfig, sms, "sms", "132", 1, 1024, "SMs (or compute units) per GPU"),
    SETTING_QUANTITY(UNIT_FREQUENCY, 0, GpuConfig, clock_hz, "clock", "1980MHz", 10000000,
                     100000000000, "SM clock; scales native_ns captured on another GPU"),
    SETTING_RATIO(
        GpuConfig, tensor_speed, "tensor_speed", "100%", MILLIONTHS / 100, 100 * MILLIONTHS,
        "An SM's rate of 16-bit products against an H100's; for generated tensor kernels"),
    SETTING_BYTES(GpuConfig, memory_bytes, "memory", "80GiB", 4 * KIB, 8 * TIB,
                  "Bytes usable per GPU"),
    SETTING_TEXT(GpuConfig, memories, "memories", "auto",
                 "The same for each GPU in turn, separated by blanks; auto is gpu.memory for all"),
    PAGE_SIZE_SETTING(SETTING_MAY_BE_AUTO, GpuConfig, frame_bytes, "frame_size", "2MiB",
                      "Unit of capacity and eviction, at least one page; auto is one page"),
    PAGE_SIZE_SETTING(SETTING_MAY_BE_AUTO, GpuConfig, page_bytes, "page_size", "auto",
                      "One size for GPU translations and faults; auto mixes 4KiB, 64KiB and 2MiB"),
    SETTING_BANDWIDTH(GpuConfig, memory_bandwidth, "memory_bandwidth", "3000GB/s",
                      "Sustained bandwidth of GPU memory"),
    SETTING_TIME(GpuConfig, memory_latency_ps, "memory_latency", "350ns",
                 "Load from GPU memory, caches passed included"),
    SETTING_QUANTITY(UNIT_TIME, 0, GpuConfig, memory_read_gap_ps, "memory_read_gap", "0ns", 0,
                     PS_PER_US, "The least that GPU memory spends on a read, however small"),
    SETTING_QUANTITY(UNIT_TIME, 0, GpuConfig, memory_write_gap_ps, "memory_write_gap", "0ns", 0,
                     PS_PER_US, "The least that GPU memory spends on a write, however small"),
    SETTING_COUNT(GpuConfig, threads_per_sm, "threads_per_sm", "2048", 32, 65536,
                  "Occupancy limit"),
    SETTING_COUNT(GpuConfig, ctas_per_sm, "ctas_per_sm", "32", 1, 1024, "Occupancy limit"),
    SETTING_COUNT(GpuConfig, registers_per_sm, "registers_per_sm", "65536", 1024, 1 << 24,
                  "Occupancy limit"),
    SETTING_BYTES(GpuConfig, shared_bytes_per_sm, "shared_memory_per_sm", "228KiB", 0, GIB,
                  "Occupancy limit"),
    SETTING_COUNT(GpuConfig, resident_grids, "resident_grids", "128", 1, 1 << 24,
                  "Kernels that run at once, as in CUDA's programming guide; others wait"),
    SETTING_COUNT(GpuConfig, loads_in_flight, "loads_in_flight", "16", 1, 250,
                  "Loads that a warp issues before it waits"),
    SETTING_TIME(GpuConfig, issue_time_ps, "issue_time", "0.5ns",
                 "SM time per line accessed, barrier or warp end, in a kernel that is not paced"),
    SETTING_TIME(GpuConfig, cta_start_gap_ps, "cta_start_gap", "0.6ns",
                 "Between CTA starts on a GPU, in a kernel that is not paced"),
    SETTING_TIME(GpuConfig, cta_turnaround_ps, "cta_turnaround", "0ns",
                 "From a CTA's end to the start of the next in its place, if not paced"),
    SETTING_BANDWIDTH(GpuConfig, sm_store_bandwidth, "sm_store_bandwidth", "51GB/s",
                      "The most that one SM writes to other processors' memory"),
    SETTING_RATIO(GpuConfig, memory_energy, "memory_pj_per_byte", "32", 0, 10000 * MILLIONTHS,
                  "Energy of reading or writing GPU memory; an estimate for HBM"),
    SETTING_TIME(GpuConfig, launch_gap_ps, "launch_gap", "3.2us",
                 "From a launch being ready to its start; outside the kernel's time"),
    SETTING_TIME(GpuConfig, launch_latency_ps, "launch_latency", "1us",
                 "From a kernel's start to its first CTA; inside the kernel's time"),
    SETTING_TIME(GpuConfig, grid_barrier_latency_ps, "grid_barrier_latency", "1025ns",
                 "From the last arrival to the release"),
    {0},
};

static const Setting cache_settings[] = {
    SETTING_BYTES(CacheConfig, l1_bytes, "l1_size", "256KiB", 0, 16 * MIB,
                  "Per SM, shared memory included; 0 for none"),
    SETTING_SWITCH(CacheConfig, l1_holds_shared_memory, "l1_holds_shared_memory", "on",
                   "A kernel's shared memory is taken out of L1, as on NVIDIA's GPUs"),
    SETTING_TIME(CacheConfig, l1_latency_ps, "l1_latency", "17ns", "Load that hits L1"),
    SETTING_BYTES(CacheConfig, l2_bytes, "l2_size", "50MiB", 0, 4 * GIB,
                  "Per GPU, for its own memory only; 0 for none"),
    SETTING_RATIO(CacheConfig, l2_distinct_share, "l2_distinct_share", "100%", 0, MILLIONTHS,
                  "The part of L2 left by the second copies that a partitioned one keeps"),
    SETTING_TIME(CacheConfig, l2_latency_ps, "l2_latency", "168ns", "Load that hits L2"),
    SETTING_BANDWIDTH(CacheConfig, l2_bandwidth, "l2_bandwidth", "4170GB/s",
                      "Between the SMs and L2"),
    SETTING_QUANTITY(UNIT_TIME, 0, CacheConfig, l2_write_gap_ps, "l2_write_gap", "0ns", 0,
                     PS_PER_US, "The least that L2 spends on a store or atomic, however small"),
    SETTING_COUNT(CacheConfig, atomic_units, "atomic_units", "64", 1, 4096,
                  "Sectors of one memory on which atomics can proceed at once"),
    SETTING_QUANTITY(UNIT_TIME, 0, CacheConfig, atomic_turn_ps, "atomic_turn", "0.73ns", 0,
                     PS_PER_US, "Between atomics on one word of GPU memory"),
    {0},
};

#define TLB_LEVEL_SETTINGS(index, name, default_entries, default_ways, default_sms, default_pages, \
                           default_latency)                                                        \
    SETTING_COUNT(TlbConfig, levels[index].entries, name "_entries", default_entries, 0, 1 << 20,  \
                  "Entries per TLB of this level; 0 for none"),                                    \
        SETTING_COUNT(TlbConfig, levels[index].ways, name "_ways", default_ways, 0, 4096,          \
                      "Associativity; 0 is full"),                                                 \
        SETTING_COUNT(TlbConfig, levels[index].shared_by_sms, name "_shared_by", default_sms, 0,   \
                      1024, "SMs that share one; 0 is all"),                                       \
        SETTING_QUANTITY(UNIT_COUNT, SETTING_POWER_OF_TWO, TlbConfig,                              \
                         levels[index].pages_per_entry, name "_pages_per_entry", default_pages, 1, \
                         512, "Neighbouring pages that one entry covers"),                         \
        SETTING_TIME(TlbConfig, levels[index].latency_ps, name "_latency", default_latency,        \
                     "Added to an access that looks here")

static const char *const host_walk_names[] = {"never", "faults", "all", NULL};

static const Setting tlb_settings[] = {
    TLB_LEVEL_SETTINGS(0, "l1", "16", "0", "2", "1", "0ns"),
    TLB_LEVEL_SETTINGS(1, "l2", "256", "8", "18", "16", "5ns"),
    TLB_LEVEL_SETTINGS(2, "l3", "2048", "8", "0", "16", "10ns"),
    SETTING_COUNT(TlbConfig, table_levels, "table_levels", "6", 2, 6,
                  "Levels of the page table; a 2MiB page needs one fewer"),
    SETTING_COUNT(TlbConfig, walkers, "walkers", "64", 1, 65536,
                  "Page-table walks in progress per GPU"),
    SETTING_TIME(TlbConfig, walk_step_ps, "walk_step", "85ns",
                 "Reading one level of the page table"),
    SETTING_COUNT(TlbConfig, walk_cache_entries, "walk_cache_entries", "32", 0, 65536,
                  "Upper-level entries cached per GPU"),
    SETTING_TIME(TlbConfig, levels[1].gap_ps, "l2_gap", "0ns", "Between lookups in one L2 TLB"),
    SETTING_CHOICE(host_walk_names, TlbConfig, host_walks, "host_walks", "never",
                   "Which translations the host's IOMMU walks for, as in several papers' machines: "
                   "those that fail on the GPU, or all that miss its TLBs"),
    SETTING_COUNT(TlbConfig, host_entries, "host_entries", "0", 0, 1 << 20,
                  "Of the IOMMU's TLB, which all GPUs share"),
    SETTING_COUNT(TlbConfig, host_ways, "host_ways", "64", 0, 4096, "Its associativity; 0 is full"),
    SETTING_TIME(TlbConfig, host_latency_ps, "host_latency", "200ns", "A lookup in it"),
    SETTING_COUNT(TlbConfig, host_walkers, "host_walkers", "8", 1, 65536,
                  "Walks in progress at the host"),
    SETTING_SWITCH(
        TlbConfig, invalidation_walks, "invalidation_walks", "off",
        "When a page leaves a GPU, every GPU walks its page table to invalidate the PTE"),
    SETTING_SWITCH(TlbConfig, is_perfect, "perfect", "off",
                   "A bound: translation takes no time, and no TLB misses"),
    SETTING_COUNT(TlbConfig, ats_entries, "ats_entries", "0", 0, 1 << 20,
                  "Host pages of malloc memory whose translations by the host (ATS) a GPU keeps, "
                  "wherever the pages live; 0 if they cost nothing"),
    SETTING_COUNT(TlbConfig, ats_walkers, "ats_walkers", "10", 1, 65536,
                  "Such translations in progress per GPU"),
    SETTING_TIME(TlbConfig, ats_latency_ps, "ats_latency", "520ns", "One of them"),
    {0},
};

static const char *const service_names[] = {"batches", "singly", NULL};

static const Setting fault_settings[] = {
    SETTING_CHOICE(service_names, FaultConfig, are_served_singly, "service", "batches",
                   "A driver thread serves faults in batches; or, as in many papers' machines, the "
                   "host's MMU serves each by itself"),
    SETTING_COUNT(FaultConfig, per_utlb, "per_micro_tlb", "56", 1, 4096,
                  "Pages on which one micro-TLB (uTLB) can have faults pending"),
    SETTING_COUNT(FaultConfig, per_page, "per_page", "16", 1, 4096,
                  "Most entries that a micro-TLB writes for one page, at one for each line wanted"),
    SETTING_SWITCH(FaultConfig, locks_utlb, "lock", "on",
                   "While a micro-TLB has faults pending, its SMs issue no other accesses"),
    SETTING_COUNT(FaultConfig, lock_window, "lock_window", "1", 0, 65536,
                  "Accesses that pass the lock after the first fault, and at each replay"),
    SETTING_COUNT(FaultConfig, sms_per_utlb, "sms_per_micro_tlb", "1", 1, 1024,
                  "SMs that share a micro-TLB"),
    SETTING_COUNT(FaultConfig, buffer_entries, "buffer_entries", "8192", 1, 1 << 20,
                  "Size of the fault buffer; faults that overflow it come again after the replay"),
    SETTING_TIME(FaultConfig, write_gap_ps, "write_gap", "12ns",
                 "Between entries written to the fault buffer"),
    {0},
};

static const Setting counter_settings[] = {
    SETTING_SWITCH(CounterConfig, available, "available", "off",
                   "The real GPU has them, so advice may suggest turning them on"),
    SETTING_SWITCH(CounterConfig, enabled, "enabled", "off",
                   "Count each GPU's remote accesses, and tell the driver of busy regions"),
    SETTING_COUNT(CounterConfig, threshold, "threshold", "256", 1, 65535,
                  "Remote requests per notification"),
    SETTING_QUANTITY(UNIT_BYTES, SETTING_POWER_OF_TWO, CounterConfig, region_bytes, "region",
                     "2MiB", 64 * KIB, 2 * MIB, "What one counter covers"),
    {0},
};

static const Setting copy_settings[] = {
    SETTING_TIME(CopyConfig, setup_ps, "setup", "1.6us", "Engine time per copy command"),
    SETTING_QUANTITY(UNIT_TIME, SETTING_MAY_BE_AUTO, CopyConfig, command_gap_ps, "command_gap",
                     "auto", 0, PS_PER_S,
                     "The same for a block's further commands, which are pipelined; auto is setup"),
    SETTING_BANDWIDTH(CopyConfig, bandwidth, "bandwidth", "2000GB/s",
                      "The most that one copy engine moves or zeroes"),
    SETTING_BYTES(CopyConfig, piece_bytes, "piece", "256KiB", 4 * KIB, 2 * MIB,
                  "Copies take links in pieces of this size, so that other traffic interleaves"),
    {0},
};

static const Setting host_settings[] = {
    SETTING_RATIO(HostConfig, memory_energy, "memory_pj_per_byte", "160", 0, 10000 * MILLIONTHS,
                  "Energy of a GPU's reading or writing host memory; an estimate for DDR"),
    PAGE_SIZE_SETTING(0, HostConfig, page_bytes, "page_size", "4KiB",
                      "Host page: the unit of residency"),
    SETTING_QUANTITY(UNIT_BYTES, SETTING_MAY_BE_AUTO, HostConfig, memory_bytes, "memory", "auto",
                     4 * KIB, 1024 * TIB,
                     "Bytes of each socket; a run that needs more says so. auto is no limit"),
    SETTING_BANDWIDTH(HostConfig, memory_bandwidth, "memory_bandwidth", "250GB/s",
                      "Sustained bandwidth of one socket's memory"),
    SETTING_TIME(HostConfig, memory_latency_ps, "memory_latency", "215ns",
                 "Load from host memory by a GPU, links excluded"),
    SETTING_BANDWIDTH(HostConfig, thread_bandwidth, "thread_bandwidth", "12GB/s",
                      "What one CPU thread reads or writes"),
    SETTING_BANDWIDTH(HostConfig, thread_remote_bandwidth, "thread_remote_bandwidth", "8.4GB/s",
                      "The most of that in a GPU's memory, over a coherent link"),
    SETTING_QUANTITY(UNIT_TIME, 0, HostConfig, atomic_turn_ps, "atomic_turn", "11.4ns", 0,
                     PS_PER_US, "Between a GPU's atomics on one word of host memory"),
    SETTING_SWITCH(HostConfig, fetches_pairs, "fetch_64b", "off",
                   "A GPU's load from host memory brings whole aligned pairs of sectors"),
    SETTING_TIME(HostConfig, same_line_gap_ps, "same_line_gap", "0ns",
                 "Between GPU stores and atomics that host memory serves on one line"),
    SETTING_TIME(HostConfig, new_line_gap_ps, "new_line_gap", "0ns",
                 "Between one GPU's stores and atomics to lines that have not been written lately"),
    SETTING_TIME(HostConfig, write_latency_ps, "write_latency", "0ns",
                 "Committing a GPU's store, which its later loads may not pass on PCIe"),
    SETTING_COUNT(HostConfig, iommu_entries, "iommu_entries", "0", 0, 1 << 20,
                  "IOMMU translations cached per GPU; 0 for no IOMMU"),
    PAGE_SIZE_SETTING(0, HostConfig, iommu_page_bytes, "iommu_page_size", "2MiB",
                      "What one IOMMU translation covers"),
    SETTING_TIME(HostConfig, iommu_miss_latency_ps, "iommu_miss_latency", "520ns", "An IOMMU walk"),
    SETTING_COUNT(HostConfig, iommu_walkers, "iommu_walkers", "22", 1, 65536,
                  "IOMMU walks in progress per GPU"),
    {0},
};

void machine_config_declare(Config *config)
{
    config_declare(config, "gpu", gpu_settings);
    config_declare(config, "cache", cache_settings);
    config_declare(config, "tlb", tlb_settings);
    config_declare(config, "faults", fault_settings);
    config_declare(config, "access_counters", counter_settings);
    config_declare(config, "copy", copy_settings);
    config_declare(config, "host", host_settings);
    topology_declare(config);
}

bool machine_config_read(Config *config, MachineConfig *machine, GError **error)
{
    *machine = (MachineConfig){0}; /* some TLB levels lack a key that others have */
    GpuConfig *gpu = &machine->gpu;
    config_read(config, "gpu", gpu);
    config_read(config, "cache", &machine->cache);
    config_read(config, "tlb", &machine->tlb);
    config_read(config, "faults", &machine->faults);
    config_read(config, "access_counters", &machine->counters);
    config_read(config, "copy", &machine->copy);
    config_read(config, "host", &machine->host);

    if (machine->tlb.is_perfect)
        machine->tlb.levels[0].latency_ps = machine->tlb.ats_entries = machine->host.iommu_entries =
            0;
    if (machine->copy.command_gap_ps == SETTING_AUTO)
        machine->copy.command_gap_ps = machine->copy.setup_ps;
    uint64_t page_bytes =
        MAX(machine->host.page_bytes, gpu->page_bytes == SETTING_AUTO ? 0 : gpu->page_bytes);
    gpu->frame_bytes = MAX(page_bytes, gpu->frame_bytes == SETTING_AUTO ? 0 : gpu->frame_bytes);
    config_resolve(config, "gpu.frame_size", gpu->frame_bytes);
    if (gpu->memory_bytes >= gpu->frame_bytes)
        return true;
    g_autofree char *frame = quantity_format(gpu->frame_bytes, UNIT_BYTES);
    fail_input(error, "less than one frame of %s (gpu.frame_size)", frame);
    return config_blame(config, "gpu.memory", error);
}

bool machine_config_size_memories(MachineConfig *machine, Config *config, uint64_t gpus,
                                  GError **error)
{
    GpuConfig *gpu = &machine->gpu;
    for (uint64_t i = 0; i < gpus; i++)
        gpu->memory_bytes_of[i] = gpu->memory_bytes;
    if (g_str_equal(gpu->memories, "auto"))
        return true;
    Setting size = *config_find_setting(config, "gpu.memory", NULL);
    size.least = gpu->frame_bytes;
    g_auto(GStrv) sizes = g_regex_split_simple("\\s+", gpu->memories, 0, 0);
    bool is_valid = g_strv_length(sizes) == gpus ||
                    fail_input(error, "expected %" PRIu64 " sizes, one for each GPU", gpus);
    gpu->memory_bytes = 0;
    for (uint64_t i = 0; is_valid && i < gpus; i++) {
        is_valid = setting_parse(&size, sizes[i], &gpu->memory_bytes_of[i], error);
        gpu->memory_bytes = MAX(gpu->memory_bytes, gpu->memory_bytes_of[i]);
    }
    if (!is_valid)
        return config_blame(config, "gpu.memories", error);
    config_resolve(config, "gpu.memory", gpu->memory_bytes);
    return true;
}

bool machine_config_check_size(const MachineConfig *machine, uint64_t gpus, GError **error)
{
    const uint64_t most_entries = UINT64_C(1) << 28, sms = machine->gpu.sms;
    uint64_t entries = (sms * machine->cache.l1_bytes + machine->cache.l2_bytes) / LINE_BYTES;
    for (int level = 0; level < TLB_LEVELS; level++) {
        const TlbLevelConfig *tlb = &machine->tlb.levels[level];
        entries += tlb->entries * (tlb->shared_by_sms ? divide_up(sms, tlb->shared_by_sms) : 1);
    }
    return entries * gpus <= most_entries ||
           fail_input(error,
                      "the GPUs' caches and TLBs have %" PRIu64
                      " entries in all, past the limit of %" PRIu64,
                      entries * gpus, most_entries);
}
