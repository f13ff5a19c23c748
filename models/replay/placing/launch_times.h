/* What each launch is expected to take on one GPU, with its data in place. */
#pragma once

#include "models/setup/run_plan.h"

/* In picoseconds, by launch index: from the captured time where there is one, and otherwise from
 * the multiplicity model of `umsim predict`. Null if the trace proves damaged. */
uint64_t *launch_times_estimate(const RunPlan *plan, GError **error);
