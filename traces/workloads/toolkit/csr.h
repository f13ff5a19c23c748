/* A graph in the program's memory, in compressed sparse rows, and a warp's walk along one row. */
#pragma once

#include "traces/workloads/graph_files/graph_file.h"
#include "traces/workloads/toolkit/program.h"

typedef struct {
    const char *matrix;
    uint64_t format, bytes, degree, seed;
} GraphOptions;

/* For options that hold a GraphOptions named `graph`. */
#define GRAPH_PARAMETERS(type)                                                                     \
    SETTING_TEXT(type, graph.matrix, "matrix", "",                                                 \
                 "A file with a graph or a sparse matrix, in place of the R-MAT graph"),           \
        SETTING_CHOICE(graph_format_names, type, graph.format, "format", "auto",                   \
                       "The format of that file"),                                                 \
        SETTING_BYTES(type, graph.bytes, "bytes", "4MiB", 4, TIB,                                  \
                      "Size of the R-MAT graph's edge list, at 4 bytes an edge"),                  \
        SETTING_COUNT(type, graph.degree, "degree", "16", 1, 1 << 20,                              \
                      "Mean edges per vertex of the R-MAT graph"),                                 \
        SETTING_COUNT(type, graph.seed, "seed", "1", 0, INT64_MAX, "Seed of the R-MAT graph")

typedef struct {
    Graph graph;
    uint64_t offsets, columns;
} Csr;

/* The edges that a warp takes in one step, a lane each. */
typedef struct {
    uint64_t first_edge;
    uint32_t lanes;
    bool more_follow;
    uint64_t columns[WARP_LANES];
} EdgeGroup;

/* Makes or reads the graph, and has the CPU fill its arrays. */
bool csr_load(Program *program, const GraphOptions *options, Csr *csr, GError **error);

bool csr_check_square(const Csr *csr, GError **error);

/* About how many accesses a warp per row makes. */
double csr_walk_accesses(const Csr *csr);

/* Reads the row's bounds if this is the first step, then the columns of the step's edges. The
 * caller waits for the columns, after any loads that do not need them. */
void csr_emit_step(Emitter *out, const Csr *csr, uint64_t row, uint64_t step, EdgeGroup *group);

/* Waits for the columns, and accesses the element of `array` that each one names. */
void csr_emit_by_column(Emitter *out, OpKind kind, const EdgeGroup *group, uint64_t array,
                        uint32_t element_bytes);
