/* What each launch takes on one GPU, alone and with its data in place. A captured launch has its
 * measured time. The others are timed by replaying each body once, with ideal memory. */
#pragma once

#include "models/setup/run_plan.h"

/* The program of that replay, which borrows the plan's bodies. */
Trace *launch_times_trace(const RunPlan *plan);

/* Its configuration. */
Config *launch_times_config(const Config *config);

/* In picoseconds, by launch index, given that replay's trace and result. */
uint64_t *launch_times_list(const RunPlan *plan, const Trace *timed, const json_t *result);
