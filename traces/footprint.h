#pragma once

#include "traces/trace.h"

/* The most 2 MiB blocks at any time that kernels have touched and the program has not freed. It is
 * found on first use, from any thread, and remembered. */
bool trace_peak_live_blocks(const Trace *trace, uint64_t *blocks, GError **error);
