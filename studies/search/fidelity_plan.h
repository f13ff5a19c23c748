/* A search makes many replays, and only needs them in the right order. So on a large trace it makes
 * them fast, and replays its winner in detail if that is affordable. */
#pragma once

#include "models/setup/run_config.h"
#include "traces/trace.h"

typedef struct {
    Fidelity search, confirmation;
} FidelityPlan;

/* A run.fidelity that the user chose is that of the search. */
FidelityPlan fidelity_plan(const Config *config, double accesses);

/* Exact for a file. A generated kernel is judged by one warp. */
double trace_estimate_accesses(const Trace *trace);

static inline void config_use_fidelity(Config *config, Fidelity fidelity)
{
    config_resolve(config, "run.fidelity", fidelity);
}
