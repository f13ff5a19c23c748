/* R-MAT drops each edge into one quadrant of the matrix, then a quadrant of that, and so on. Here
 * the two coordinates are taken apart, so that any row can be had alone: rows share out the edges
 * half by half, and a column is then drawn given its row's halves. */
#include "traces/workloads/graph.h"

#include "traces/workloads/sampling.h"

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

/* Each edge draws from its own slice of the row's distribution, so columns ascend, as in CSR. */
static uint64_t rmat_column(const Graph *graph, const GraphRow *row, uint64_t edge)
{
#define LEFT_IF_TOP (CHANCE_A / (CHANCE_A + CHANCE_B))
#define LEFT_IF_BOTTOM (CHANCE_C / (CHANCE_C + CHANCE_D))
    static const double start[2][2] = {{0, LEFT_IF_TOP}, {0, LEFT_IF_BOTTOM}};
    static const double stretch[2][2] = {{1 / LEFT_IF_TOP, 1 / (1 - LEFT_IF_TOP)},
                                         {1 / LEFT_IF_BOTTOM, 1 / (1 - LEFT_IF_BOTTOM)}};
    double within_slice = sample_fraction(hash_mix(graph->seed + edge + 1));
    double point = ((double)(edge - row->first_edge) + within_slice) / (double)row->edges;
    uint64_t first = 0, count = graph->columns;
    for (uint64_t halves = row->halves; count > 1; halves >>= 1) {
        uint64_t bottom = halves & 1, right = point >= start[bottom][1];
        point = (point - start[bottom][right]) * stretch[bottom][right];
        first += right * ((count + 1) / 2);
        count = (count + 1 - right) / 2;
    }
    return first;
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

uint64_t graph_column(const Graph *graph, const GraphRow *row, uint64_t edge)
{
    return graph->entries ? (uint32_t)graph->entries[edge] : rmat_column(graph, row, edge);
}
