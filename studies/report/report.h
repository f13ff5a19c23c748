/* The data of a report's page, which the scripts in page/ draw. */
#pragma once

#include "studies/sweep/run_set.h"

/* `baseline` is as speedups_new takes it, and `analyses` as findings_read does. The data fits in a
 * page: it has every run's main figures, and details for as many as there is room. */
json_t *report_json(const RunSet *set, char *const *baseline, char *const *analyses,
                    GError **error);
