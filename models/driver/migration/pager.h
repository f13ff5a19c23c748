/* What the code that moves pages works on. The driver owns every part, and lends them out here. */
#pragma once

#include "models/driver/driver_config.h"
#include "models/driver/migration/transfer.h"
#include "models/driver/state/frame_pool.h"
#include "models/driver/state/launch_ledger.h"

typedef struct {
    const DriverConfig *config;
    const PageGeometry *geometry;
    unsigned pages_per_gpu_page; /* that a fault brings at least */
    Machine *machine;
    VaSpace *space;
    FramePool *pools; /* by processor */
    Workers *workers;
    Transfers *transfers;
    DriverStats *stats;
    LaunchLedger *launches;
    const Decisions *decisions;
    const DriverObservers *observers;
} Pager;
