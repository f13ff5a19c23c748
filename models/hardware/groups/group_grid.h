/* The life of a kernel that runs as groups: their admission to SMs, its grid barriers, and its end.
 */
#pragma once

#include "models/hardware/groups/group_faults.h"
#include "models/hardware/sm/admission_limit.h"

/* The SMs of one GPU. */
typedef struct {
    Event event; /* admits more once the limit has been loosened */
    bool event_is_scheduled;
    Gpu *gpu;
    GroupSm *sms;
    uint32_t *sm_order; /* in which a wave is dealt */
    FaultQueues faults;
    Random random;
    Resource starts;
    AdmissionLimit limit;
    GPtrArray *grids; /* that run on it, oldest first */
} GroupGpu;

/* What every grid of one machine runs on. */
typedef struct {
    const MachineSpec *spec;
    EventQueue *queue;
    AllocationCounts *allocation_counts;
    bool bundles_warps;
    GPtrArray *idle_groups; /* which ended grids have left for later ones */
    GroupGpu gpus[MOST_PROCESSORS];
    L2Estimate *l2s[MOST_PROCESSORS];
} GroupMachine;

/* These are the engine's start_grid and free_grid. */
GridProgress *group_grid_start(GroupMachine *machine, const GridPlan *plan, uint64_t time_ps);
void group_grid_free(GridProgress *progress);

/* Starts as many groups of the GPU's grids as there is room for. */
void group_gpu_admit(GroupGpu *gpu, uint64_t time_ps);
