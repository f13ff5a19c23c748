/* All that the functions of the policy interface may see and act on. Others own it. */
#pragma once

#include "models/driver/threads/actions.h"

typedef struct {
    UmsimMachine description;
    Machine *machine;
    VaSpace *space;
    FramePool *pools; /* by processor */
    const Holds *holds;
    Actions *actions;
    Watchdog *watchdog;
    const Trace *trace;
    bool spreads; /* run.spread */
    const DriverCosts *costs;
    uint32_t gpu_workers; /* for placed launches, on all GPUs together */
} PolicyWorld;
