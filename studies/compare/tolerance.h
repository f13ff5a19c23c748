/* Which metrics a comparison judges, and how far each may move. */
#pragma once

#include "studies/sweep/run_set.h"

typedef struct {
    const char *metric; /* lives as long as the sets */
    double share;       /* of the base's value */
} Tolerance;

/* `rules` is null, or texts such as "2%", "faults.*=5%" and "time_ns=off". Returns an array of
 * Tolerance. */
GArray *tolerances_read(char *const *rules, const RunSet *base, const RunSet *new, GError **error);
