#include "models/driver/driver_config.h"

static const char *const fault_replay_names[] = {"block", "batch", "batch-flush", "once", NULL};
static const char *const first_home_names[] = {"none", "gpu0", NULL};

static const Setting driver_settings[] = {
    SETTING_COUNT(DriverConfig, release, "release", "595", 300, 9999,
                  "The release of NVIDIA's driver whose rules apply; they changed at 590"),
    SETTING_COUNT(DriverConfig, batch_faults, "batch_size", "256", 1, 65536,
                  "Most entries fetched at once, duplicates included"),
    SETTING_COUNT(DriverConfig, batches_per_pass, "batches_per_pass", "20", 1, 1 << 20,
                  "Most batches per interrupt"),
    SETTING_COUNT(DriverConfig, throttled_batches_per_pass, "throttled_batches_per_pass", "5", 1,
                  1 << 20, "Most batches with throttled faults per interrupt"),
    SETTING_CHOICE(fault_replay_names, DriverConfig, fault_replay, "replay", "batch-flush",
                   "When faulted accesses try again"),
    SETTING_RATIO(
        DriverConfig, reread_put_ratio, "flush_duplicate_ratio", "50%", 0, MILLIONTHS,
        "With more duplicates in a batch, the flush also discards faults that arrived since"),
    SETTING_SWITCH(DriverConfig, frames_arrive_zeroed, "frames_arrive_zeroed", "on",
                   "A frame never used before needs no zeroing"),
    SETTING_SWITCH(DriverConfig, map_remote_on_eviction, "map_remote_on_eviction", "on",
                   "With access counters, a GPU keeps a mapping to what it evicts"),
    SETTING_SWITCH(DriverConfig, counters_move_system_memory, "counters_move_system_memory", "on",
                   "Access counters migrate malloc memory, and not only managed memory"),
    SETTING_SWITCH(
        DriverConfig, peer_copies, "peer_copies", "on",
        "Pages move straight between GPUs that can map each other, not through the host"),
    SETTING_SWITCH(DriverConfig, manages_gpu_memory, "cdmm", "off",
                   "On a coherent machine the driver, not Linux, owns GPU memory, so malloc memory "
                   "never goes there"),
    SETTING_SWITCH(DriverConfig, shares_frames, "shares_frames", "on",
                   "Short blocks, and sparse ones of malloc memory, share 2MiB frames"),
    SETTING_SWITCH(DriverConfig, evicts_served, "evicts_served", "on",
                   "A batch that runs out of frames evicts those that it has just served"),
    SETTING_SWITCH(
        DriverConfig, has_copy_thread, "copy_thread", "off",
        "A second thread copies and maps each block of a batch while the next is prepared"),
    SETTING_SWITCH(DriverConfig, dirty_tracking, "dirty_tracking", "off",
                   "Pages unwritten since they left the host are evicted without a copy"),
    SETTING_QUANTITY(UNIT_BYTES, SETTING_MAY_BE_AUTO | SETTING_POWER_OF_TWO, DriverConfig,
                     migration_bytes, "migration_size", "auto", 4096, 2 << 20,
                     "The least that a fault brings; auto is gpu.page_size if set, else a host "
                     "page. Less than a GPU page leaves that page partly valid"),
    SETTING_QUANTITY(UNIT_TIME, SETTING_MAY_BE_AUTO, DriverConfig, fixed_latency_ps,
                     "fault_latency", "auto", 0, PS_PER_S,
                     "One cost per fault batch or CPU fault, in place of every cost.* key; copies "
                     "still take their time"),
    SETTING_TIME(DriverConfig, surcharge_ps, "fault_surcharge", "0ns",
                 "Added to a kernel's end for each of its faults, with no overlap, as in UVMSmart"),
    SETTING_CHOICE(first_home_names, DriverConfig, starts_on_first_gpu, "first_home", "none",
                   "Where managed pages lie before anyone has touched them"),
    SETTING_SWITCH(DriverConfig, host_copies, "host_copies", "off",
                   "The CPU reads and writes a GPU's pages by copies, and they stay there"),
    SETTING_SWITCH(DriverConfig, drains, "drain", "off",
                   "Pages leave GPUs in rounds that stop the whole machine, as in MGPUSim"),
    SETTING_COUNT(DriverConfig, drain_batch, "drain_batch", "1", 1, 65536,
                  "Most moves in one such round"),
    SETTING_SWITCH(
        DriverConfig, drain_flushes, "drain_flushes", "on",
        "A round stops remote accesses, and pauses and flushes the GPUs that lose pages"),
    SETTING_TIME(DriverConfig, flush_ps, "drain_flush_time", "470ns",
                 "Flushing such a GPU, and again restarting it"),
    {0},
};

static const Setting cost_settings[] = {
    SETTING_TIME(DriverCosts, wake_ps, "wake", "8us",
                 "From a fault's arrival to an idle driver thread running"),
    SETTING_TIME(DriverCosts, batch_ps, "batch", "4us",
                 "Per batch: reading the buffer, sorting, locking"),
    SETTING_TIME(DriverCosts, fault_ps, "fault", "150ns", "Per entry fetched"),
    SETTING_TIME(DriverCosts, fault_page_ps, "fault_page", "0ns",
                 "Per page that a GPU's fault brings, prefetched ones included"),
    SETTING_TIME(DriverCosts, notification_ps, "notification", "150ns",
                 "Per notification of an access counter"),
    SETTING_TIME(DriverCosts, block_ps, "block", "3us", "Per block serviced"),
    SETTING_TIME(DriverCosts, block_setup_ps, "block_setup", "5us",
                 "The first time that a GPU needs a block"),
    SETTING_TIME(DriverCosts, fault_replay_ps, "replay", "4us",
                 "Flushing the buffer and replaying"),
    SETTING_TIME(DriverCosts, fault_replay_wait_ps, "replay_wait", "0ns",
                 "Waiting for the replay to complete; a fault raised meanwhile needs no wake"),
    SETTING_TIME(DriverCosts, cpu_fault_ps, "cpu_fault", "2us",
                 "Entering and leaving the kernel on a CPU fault"),
    SETTING_TIME(DriverCosts, prefetch_call_ps, "prefetch_call", "25us", "Per explicit prefetch"),
    SETTING_TIME(DriverCosts, cpu_unmap_ps, "cpu_unmap", "1us", "Removing CPU mappings, per block"),
    SETTING_TIME(DriverCosts, cpu_unmap_page_ps, "cpu_unmap_page", "200ns", "The same, per page"),
    SETTING_TIME(
        DriverCosts, cpu_unmap_run_ps, "cpu_unmap_run", "0ns",
        "The same, per run of pages after the first, each of which is a call and a TLB shootdown"),
    SETTING_TIME(DriverCosts, cpu_map_page_ps, "cpu_map_page", "200ns",
                 "Adding a CPU mapping, per page"),
    SETTING_TIME(
        DriverCosts, gpu_unmap_ps, "gpu_unmap", "8us",
        "Removing or weakening a GPU's mappings, per block: writes, TLB shootdown, barrier"),
    SETTING_TIME(DriverCosts, gpu_flush_ps, "gpu_flush", "0ns",
                 "On top, once in each prefetch, batch or CPU fault that does so"),
    SETTING_TIME(DriverCosts, gpu_map_ps, "gpu_map", "2us", "Adding a GPU's mappings, per block"),
    SETTING_TIME(DriverCosts, frame_ps, "frame", "1us", "Allocating GPU frames, per block"),
    SETTING_TIME(DriverCosts, host_page_ps, "host_page", "100ns",
                 "Allocating host memory, per page; zeroing runs at host.thread_bandwidth"),
    SETTING_TIME(DriverCosts, copy_command_ps, "copy_command", "300ns",
                 "Queueing one copy command"),
    SETTING_TIME(DriverCosts, copy_page_ps, "copy_page", "0ns",
                 "Preparing a host page to be copied from or to"),
    SETTING_TIME(DriverCosts, system_page_ps, "system_page", "0ns",
                 "On top, per page of malloc memory, which Linux itself must migrate"),
    SETTING_TIME(DriverCosts, pin_mib_ps, "pin_per_mib", "260us", "Allocating pinned host memory"),
    SETTING_TIME(DriverCosts, unpin_mib_ps, "unpin_per_mib", "120us", "Freeing it"),
    SETTING_TIME(DriverCosts, evict_ps, "evict", "10us", "Choosing and locking a victim block"),
    SETTING_TIME(DriverCosts, evict_page_ps, "evict_page", "0ns",
                 "On top, per page that leaves it"),
    SETTING_TIME(DriverCosts, policy_step_ps, "policy_step", "100ns",
                 "Per table entry that a policy reads or updates in software, beyond NVIDIA's own "
                 "rules; an estimate, of one access to host memory"),
    {0},
};

void driver_config_declare(Config *config)
{
    config_declare(config, "driver", driver_settings);
    config_declare(config, "cost", cost_settings);
}

void driver_config_read(Config *config, DriverConfig *driver)
{
    config_read(config, "driver", driver);
    if (driver->fixed_latency_ps == SETTING_AUTO)
        config_read(config, "cost", &driver->costs);
    else
        driver->costs = (DriverCosts){.batch_ps = driver->fixed_latency_ps,
                                      .cpu_fault_ps = driver->fixed_latency_ps};
}
