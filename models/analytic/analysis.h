/* The three ways to an AccessProfile. */
#pragma once

#include "models/analytic/access_order.h"
#include "models/analytic/pattern.h"
#include "models/replay/replay.h"

/* The machine of a replay that has not run, which must outlive the target. */
AnalyticTarget target_of_replay(const Replay *replay);

/* From every access, in one pass and without simulating. */
AccessProfile *analyze_accesses(const Trace *trace, const AnalyticTarget *target, GError **error);

/* Runs the replay, and looks only at the faults that its driver fetches. */
AccessProfile *analyze_replay_faults(Replay *replay, GError **error);

/* From the kernel log of a driver that prints its faults, as that of uvm-eval does. */
AccessProfile *analyze_fault_log(const char *path, uint64_t gpu_memory_bytes, GError **error);

/* Whether a regular file starts like such a log. */
bool is_fault_log(const char *path);
