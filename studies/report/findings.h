/* What a page shows of the files that `analyze --json` wrote. */
#pragma once

#include "studies/sweep/run_set.h"

/* An array with an entry for each of `paths`, which may be null. Each must be of a trace of the
 * set. */
json_t *findings_read(char *const *paths, const RunSet *set, GError **error);

/* The index of the entry for this trace whose machine is most like that of a run's detail; -1 for
 * none. */
int findings_find(const json_t *findings, const char *trace, const json_t *detail);
