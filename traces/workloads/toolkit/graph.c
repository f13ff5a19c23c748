/* R-MAT drops each edge into one quadrant of the matrix, then a quadrant of that, and so on. Here
 * the two coordinates are taken apart, so that any row can be had alone: rows share out the edges
 * half by half, and a column is then drawn given its row's halves. */
#include "traces/workloads/toolkit/graph.h"

#include "traces/workloads/toolkit/sampling.h"

#include <math.h>

/* Graph500's chances for the top left, top right, bottom left and bottom right quadrants. */
#define CHANCE_A 0.57
#define CHANCE_B 0.19
#define CHANCE_C 0.19
#define CHANCE_D 0.05

Graph graph_rmat(uint64_t vertices, uint64_t edges, uint64_t seed)
{
    return (Graph){.rows = vertices, .columns = vertices, .edges = edges, .seed = hash_mix(seed)};
}

static GraphRow rmat_row(const Graph *graph, uint64_t row)
{
    GraphRow found = {0, graph->edges, 0};
    uint64_t first = 0, count = graph->rows;
    for (unsigned split = 0; count > 1; split++) {
        uint64_t early_rows = (count + 1) / 2, middle = first + early_rows;
        /* The expected share, rounded at random. No two splits have the same middle. */
        double rounding = sample_fraction(hash_mix(graph->seed - middle));
        uint64_t early_edges = (uint64_t)((double)found.edges * (CHANCE_A + CHANCE_B) + rounding);
        if (row < middle) {
            count = early_rows;
            found.edges = early_edges;
        } else {
            first = middle;
            count -= early_rows;
            found = (GraphRow){found.first_edge + early_edges, found.edges - early_edges,
                               found.halves | UINT64_C(1) << split};
        }
    }
    return found;
}

/* Each edge draws from its own slice of the row's distribution, so columns ascend, as in CSR. The
 * edges descend together and without branches, which the compiler can vectorise. */
static void rmat_columns(const Graph *graph, const GraphRow *row, uint64_t first_edge,
                         uint32_t edges, uint64_t *columns)
{
    double points[WARP_LANES], rights[WARP_LANES] = {0};
    for (uint32_t i = 0; i < edges; i++) {
        double within_slice = sample_fraction(hash_mix(graph->seed + first_edge + i + 1));
        points[i] =
            ((double)(first_edge + i - row->first_edge) + within_slice) / (double)row->edges;
    }
    unsigned splits = g_bit_storage(graph->columns - 1);
    for (unsigned split = 0; split < splits; split++) {
        double left = row->halves >> split & 1 ? CHANCE_C / (CHANCE_C + CHANCE_D)
                                               : CHANCE_A / (CHANCE_A + CHANCE_B);
        double left_stretch = 1 / left, extra_stretch = 1 / (1 - left) - left_stretch;
        for (uint32_t i = 0; i < edges; i++) {
            double right = 0.5 + copysign(0.5, points[i] - left);
            points[i] = (points[i] - right * left) * (left_stretch + right * extra_stretch);
            rights[i] = 2 * rights[i] + right;
        }
    }
    /* The halves address a power of two of columns, which is squeezed into those there are. */
    for (uint32_t i = 0; i < edges; i++)
        columns[i] = (uint64_t)rights[i] * graph->columns >> splits;
}

static uint64_t edges_before_row(const Graph *graph, uint64_t row)
{
    uint64_t low = 0, high = graph->edges;
    while (low < high) {
        uint64_t middle = (low + high) / 2;
        if (graph->entries[middle] >> 32 < row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

GraphRow graph_row(const Graph *graph, uint64_t row)
{
    if (!graph->entries)
        return rmat_row(graph, row);
    uint64_t first = edges_before_row(graph, row);
    return (GraphRow){first, edges_before_row(graph, row + 1) - first, 0};
}

void graph_columns(const Graph *graph, const GraphRow *row, uint64_t first_edge, uint32_t edges,
                   uint64_t *columns)
{
    if (!graph->entries) {
        rmat_columns(graph, row, first_edge, edges, columns);
        return;
    }
    for (uint32_t i = 0; i < edges; i++)
        columns[i] = (uint32_t)graph->entries[first_edge + i];
}
