/* Predicted job times under the policies that today's hardware can run, without a replay.
 * docs/analysis.md gives the formulas. */
#pragma once

#include "models/analytic/profile/access_order.h"
#include "models/analytic/profile/pattern.h"

/* Adds to the profile's JSON a `ranking`, of objects with `policy` and `predicted_time_ns`, best
 * first; and each allocation's `treatment`. The profile is of the same trace on the same target. */
bool cost_model_add(json_t *analysis, const Trace *trace, const AnalyticTarget *target,
                    const AccessProfile *profile, GError **error);
