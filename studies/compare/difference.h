/* What changed between two sets of runs. */
#pragma once

#include "studies/sweep/run_set.h"

/* `tolerance_rules` are those of tolerances_read. Returns what docs/comparing.md describes. */
json_t *difference_json(const RunSet *base, const RunSet *new, char *const *tolerance_rules,
                        GError **error);
