/* The result of a replay, as docs/results.md describes it. */
#pragma once

#include "models/result/sources.h"

/* `system` and `policy` are the names that the user gave. More warnings may be added. */
json_t *result_json(const ResultSources *sources, const char *system, const char *policy,
                    const Config *config, Warnings *warnings);

/* The figures that grow as the program runs, as they stand at this time. */
json_t *result_so_far_json(const ResultSources *sources, uint64_t time_ps);

/* The entry of `marks` for this moment. */
json_t *result_mark_json(const ResultSources *sources, const char *name, uint64_t time_ps);
