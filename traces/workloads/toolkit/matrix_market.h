/* Sparse matrices in the coordinate format of NIST's Matrix Market. */
#pragma once

#include "traces/workloads/toolkit/graph.h"

/* Keeps the pattern only, in memory that `owner` frees. A symmetric matrix gets both triangles, and
 * an entry listed twice counts once. Errors are located. */
bool matrix_market_read(Trace *owner, const char *path, Graph *graph, GError **error);
