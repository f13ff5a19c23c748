/* What the driver counts of its own work. All of it starts again when a warm-up ends. */
#pragma once

#include "models/base/locality.h"
#include "models/driver/fault_latency.h"
#include "models/hardware/fabric/copy_engine.h"

/* What a driver thread spends its time on. */
typedef enum {
    WORK_FETCH,
    WORK_UNMAP,
    WORK_ALLOCATE,
    WORK_ZERO,
    WORK_COPY,
    WORK_EVICT,
    WORK_MAP,
    WORK_FAULT_REPLAY,
    WORK_POLICY,
    WORK_CAUSES
} WorkCause;

typedef struct {
    uint64_t bytes, commands, time_ps;
} CopyStats;

typedef struct {
    uint64_t faults, batches, evictions, peak_frames;
} GpuDriverStats;

typedef struct {
    uint64_t faults_fetched, faults_duplicate, faults_flushed, faults_throttled, blocks_in_batches;
    uint64_t cpu_faults, cpu_faults_throttled, fault_replays, notifications, batch_time_ps;
    CopyStats copies[COPY_DIRECTIONS];
    uint64_t evicted_bytes, dropped_bytes, explicit_bytes;
    uint64_t work_ps[WORK_CAUSES];
    GpuDriverStats gpus[MOST_PROCESSORS];
    FaultLatency fault_latency;
} DriverStats;

static inline uint64_t driver_stats_gpu_faults(const DriverStats *stats)
{
    uint64_t faults = 0;
    for (unsigned gpu = 0; gpu < MOST_PROCESSORS; gpu++)
        faults += stats->gpus[gpu].faults;
    return faults;
}

static inline uint64_t driver_stats_copied_bytes(const DriverStats *stats)
{
    return stats->copies[COPY_TO_GPU].bytes + stats->copies[COPY_TO_HOST].bytes +
           stats->copies[COPY_TO_PEER].bytes;
}

/* The same, for one allocation. */
typedef struct {
    AccessCounts accesses;
    uint64_t gpu_faults, cpu_faults;
    uint64_t copied_bytes[COPY_DIRECTIONS];
    uint64_t evicted_bytes, dropped_bytes;
} AllocationStats;
