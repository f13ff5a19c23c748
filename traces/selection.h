/* Choosing and looping a trace's launches. Both must come before anything else reads the trace. */
#pragma once

#include "traces/trace.h"

/* `range` is "A-B", "A-" or "A", counted from 0. */
bool launch_range_parse(const char *range, uint64_t *first, uint64_t *last, GError **error);

/* Other launches go; all other items stay. */
bool trace_select_kernels(Trace *trace, const char *range, GError **error);

/* Runs everything from the first launch to the last `times` times. What is allocated before a
 * launch stays allocated, so that pages stay where they are. */
bool trace_repeat(Trace *trace, uint64_t times, GError **error);
