/* The pattern of a sparse matrix. As a graph, entry (i, j) is an edge from vertex i to vertex j.
 * Edges are numbered in order of row, then column. */
#pragma once

#include "traces/trace.h"

#define MOST_GRAPH_ROWS UINT32_MAX

typedef struct {
    uint64_t rows, columns, edges;
    const uint64_t *entries; /* from a file: row << 32 | column, ascending. Null for R-MAT. */
    uint64_t seed;
    bool is_complex;
} Graph;

typedef struct {
    uint64_t first_edge, edges;
    uint64_t halves; /* R-MAT: bit n is set if split n put the row in the later half */
} GraphRow;

/* An R-MAT graph (Chakrabarti, Zhan and Faloutsos, 2004) that is computed and never stored. */
Graph graph_rmat(uint64_t vertices, uint64_t edges, uint64_t seed);

GraphRow graph_row(const Graph *graph, uint64_t row);

/* The columns of up to WARP_LANES of the row's edges. */
void graph_columns(const Graph *graph, const GraphRow *row, uint64_t first_edge, uint32_t edges,
                   uint64_t *columns);
