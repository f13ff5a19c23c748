/* Predicted job times under the policies that today's hardware can run, without a replay.
 * docs/analysis.md gives the formulas. */
#pragma once

#include "models/analytic/profile/access_order.h"
#include "models/analytic/profile/pattern.h"

/* Objects with `policy` and `predicted_time_ns`, best first. The profile is of the same trace's
 * accesses on the same target. */
json_t *cost_model_rank(const Trace *trace, const AnalyticTarget *target,
                        const AccessProfile *profile, GError **error);
