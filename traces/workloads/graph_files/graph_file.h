/* Graphs and sparse matrices as their collections publish them. docs/workloads.md has the forms. */
#pragma once

#include "traces/workloads/toolkit/graph.h"

typedef enum {
    GRAPH_AUTO,
    GRAPH_MATRIX_MARKET,
    GRAPH_METIS,
    GRAPH_DIMACS,
    GRAPH_EDGE_LIST,
} GraphFormat;

extern const char *const graph_format_names[];

/* Keeps the pattern only, in memory that `owner` frees, and leaves it warnings of what was assumed.
 * An undirected graph gets both directions, and an edge listed twice counts once. Errors are
 * located. */
bool graph_file_read(Trace *owner, const char *path, GraphFormat format, Graph *graph,
                     GError **error);
