/* The AccessProfile of a trace, from its accesses or from its simulated faults. */
#pragma once

#include "models/analytic/profile/access_order.h"
#include "models/analytic/profile/pattern.h"
#include "models/replay/replay.h"

/* The machine of a replay, which must outlive the target. */
AnalyticTarget target_of_replay(const Replay *replay);

/* From every access, in one pass and without simulating. */
AccessProfile *analyze_accesses(const Trace *trace, const AnalyticTarget *target, GError **error);

/* Runs the replay, and looks only at the faults that its driver fetches. */
AccessProfile *analyze_replay_faults(Replay *replay, GError **error);
