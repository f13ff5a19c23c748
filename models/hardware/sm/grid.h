/* The life of a running kernel: its start, its grid barriers, and its end. */
#pragma once

#include "models/hardware/sm/admission.h"

/* What every grid of one machine runs on. */
typedef struct {
    const MachineSpec *spec;
    EventQueue *queue;
    const Ports *ports;
    RemoteCaches *remote_caches;
    AllocationCounts *allocation_counts;
    bool bundles_warps;
    CtaDispatcher *dispatchers; /* by processor */
} GridEnvironment;

/* These are the engine's start_grid and free_grid. */
GridProgress *grid_start(const GridEnvironment *env, const GridPlan *plan, uint64_t time_ps);
void grid_free(GridProgress *progress);
