/* Searches what a real system offers for the hints that make a trace fastest, replaying each try.
 */
#pragma once

#include "models/analytic/profile/access_order.h"
#include "studies/advise/trials.h"

/* What `advise --json` prints for one machine. Sets *chosen to the hints, which may be empty. */
json_t *advise(const TrialBench *bench, const AnalyticTarget *target, Hints **chosen,
               GError **error);
