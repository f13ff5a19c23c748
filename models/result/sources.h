/* All that a result is made from. */
#pragma once

#include "models/driver/state/launch_ledger.h"
#include "models/observers/observers.h"
#include "models/policy_runtime/runtime.h"
#include "models/setup/run_plan.h"

typedef struct {
    const RunPlan *plan;
    const Machine *machine;
    const VaSpace *space;
    const DriverStats *driver;
    const PolicyRuntime *policies;
    Observers *observers;
    const LaunchLedger *launches;
    const struct JobWindow *job;
    Fidelity fidelity; /* of the engine that ran */
} ResultSources;
