/* The parameters of the hardware. machine_config.c describes each. */
#pragma once

#include "sim/config/config.h"
#include "traces/trace.h"

typedef struct {
    uint64_t sms, clock_hz, memory_bytes, frame_bytes, page_bytes;
    uint64_t memory_bandwidth, memory_latency_ps, memory_read_gap_ps, memory_write_gap_ps;
    uint64_t threads_per_sm, ctas_per_sm, registers_per_sm, shared_bytes_per_sm;
    uint64_t resident_grids, loads_in_flight, issue_time_ps, cta_start_gap_ps, cta_turnaround_ps;
    uint64_t launch_gap_ps, launch_latency_ps, grid_barrier_latency_ps;
    uint64_t sm_store_bandwidth;
    uint64_t tensor_speed;  /* millionths */
    uint64_t memory_energy; /* millionths of a picojoule per byte */
    const char *memories;
    uint64_t memory_bytes_of[TRACE_MOST_GPUS]; /* by number; memory_bytes is the most of these */
} GpuConfig;

typedef struct {
    uint64_t l1_bytes, l1_latency_ps, l2_bytes, l2_latency_ps, l2_bandwidth, l2_write_gap_ps;
    uint64_t l1_holds_shared_memory, l2_distinct_share, atomic_units, atomic_turn_ps;
} CacheConfig;

enum { TLB_LEVELS = 3 };

typedef struct {
    uint64_t entries, ways, shared_by_sms, pages_per_entry, latency_ps, gap_ps;
} TlbLevelConfig;

enum { HOST_WALKS_NEVER, HOST_WALKS_FAULTS, HOST_WALKS_ALL };

typedef struct {
    TlbLevelConfig levels[TLB_LEVELS];
    uint64_t table_levels, walkers, walk_step_ps, walk_cache_entries;
    uint64_t host_walks, host_entries, host_ways, host_latency_ps, host_walkers;
    uint64_t invalidation_walks, is_perfect;
    uint64_t ats_entries, ats_walkers, ats_latency_ps;
} TlbConfig;

typedef struct {
    uint64_t per_utlb, per_page, locks_utlb, lock_window, sms_per_utlb, buffer_entries,
        write_gap_ps;
    uint64_t are_served_singly;
} FaultConfig;

typedef struct {
    uint64_t available, enabled, threshold, region_bytes;
} CounterConfig;

typedef struct {
    uint64_t setup_ps, command_gap_ps, bandwidth, piece_bytes;
} CopyConfig;

typedef struct {
    uint64_t page_bytes, memory_bandwidth, memory_latency_ps, thread_bandwidth;
    uint64_t fetches_pairs, thread_remote_bandwidth, same_line_gap_ps, new_line_gap_ps,
        write_latency_ps, atomic_turn_ps;
    uint64_t iommu_entries, iommu_page_bytes, iommu_miss_latency_ps, iommu_walkers;
    uint64_t memory_energy;
    uint64_t memory_bytes; /* of each socket, or SETTING_AUTO for no limit */
} HostConfig;

typedef struct {
    GpuConfig gpu;
    CacheConfig cache;
    TlbConfig tlb;
    FaultConfig faults;
    CounterConfig counters;
    CopyConfig copy;
    HostConfig host;
} MachineConfig;

void machine_config_declare(Config *config);
bool machine_config_read(Config *config, MachineConfig *machine, GError **error);

/* Refuses a machine whose tags alone would take gigabytes to simulate. */
bool machine_config_check_size(const MachineConfig *machine, uint64_t gpus, GError **error);

/* Gives each GPU its memory, from gpu.memories or else gpu.memory. */
bool machine_config_size_memories(MachineConfig *machine, Config *config, uint64_t gpus,
                                  GError **error);
