/* A fast run finds its footprint in the summaries that it needs anyway, and reads no warp twice. */
#pragma once

#include "models/setup/run_plan.h"

/* As trace_peak_live_blocks. The plan needs only its trace and its run's keys. */
bool plan_peak_live_blocks(const RunPlan *plan, Config *config, uint64_t *blocks, GError **error);
