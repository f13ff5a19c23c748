#pragma once

#include "traces/trace.h"

/* Reads the whole trace, and returns what `trace info --json` prints. */
json_t *trace_survey(const Trace *trace, GError **error);
