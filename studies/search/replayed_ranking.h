/* Checks the cost model's ranking of policies by replaying each. */
#pragma once

#include "models/replay/replay.h"

typedef struct {
    const Trace *trace;
    const Setup *setup;
    const char *system;
    const GPtrArray *overrides;
} RankedSubject;

/* Gives each entry its `replayed_time_ns` and `engine`. If those are fast, the quickest also gets a
 * `detailed_time_ns` where that is affordable. */
bool ranking_add_replays(const RankedSubject *subject, json_t *ranking, GError **error);
