/* The parameters of the driver's mechanisms and costs. driver_config.c describes each. */
#pragma once

#include "sim/config/config.h"

typedef enum {
    FAULT_REPLAY_BLOCK,
    FAULT_REPLAY_BATCH,
    FAULT_REPLAY_BATCH_FLUSH,
    FAULT_REPLAY_ONCE
} FaultReplayTime;

typedef struct {
    uint64_t wake_ps, batch_ps, fault_ps, fault_page_ps, notification_ps, block_ps, block_setup_ps,
        fault_replay_ps, fault_replay_wait_ps;
    uint64_t cpu_fault_ps, prefetch_call_ps;
    uint64_t cpu_unmap_ps, cpu_unmap_page_ps, cpu_unmap_run_ps, cpu_map_page_ps, gpu_unmap_ps,
        gpu_map_ps;
    uint64_t gpu_flush_ps;
    uint64_t frame_ps, host_page_ps, copy_command_ps, copy_page_ps, evict_ps, evict_page_ps,
        policy_step_ps;
    uint64_t pin_mib_ps, unpin_mib_ps, system_page_ps;
} DriverCosts;

typedef struct DriverConfig {
    uint64_t batch_faults, batches_per_pass, throttled_batches_per_pass, fault_replay,
        reread_put_ratio;
    uint64_t frames_arrive_zeroed, map_remote_on_eviction, evicts_served, has_copy_thread,
        dirty_tracking;
    uint64_t migration_bytes, fixed_latency_ps;
    uint64_t counters_move_system_memory, manages_gpu_memory, peer_copies, shares_frames;
    uint64_t release;
    uint64_t surcharge_ps, starts_on_first_gpu, host_copies;
    uint64_t drains, drain_batch, drain_flushes, flush_ps;
    DriverCosts costs;
} DriverConfig;

void driver_config_declare(Config *config);
void driver_config_read(Config *config, DriverConfig *driver);
