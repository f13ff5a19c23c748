/* Named sets of workloads. Each is a file NAME.ini in traces/suites, whose `trace` is as a sweep's.
 */
#pragma once

#include "sim/error.h"

#include <jansson.h>

#define SUITE_PREFIX "suite:"

/* Adds the suite's traces, as its file names them and as found. */
bool suite_find_traces(const char *name, GPtrArray *texts, GPtrArray *paths, GError **error);

/* Each suite's name, description, traces and their paths. */
json_t *suites_json(GError **error);
