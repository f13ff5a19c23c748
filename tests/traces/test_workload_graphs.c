/* R-MAT graphs, and the generators that walk them. */
#include "tests/support/census.h"
#include "tests/support/support.h"
#include "traces/workloads/toolkit/graph.h"

#define BANNER "%%MatrixMarket matrix coordinate "

static char *source_for(const char *workload, const char *matrix)
{
    g_autofree char *path = scratch_write("m.mtx", matrix);
    return g_strdup_printf("gen:%s,matrix=%s", workload, path);
}

static uint64_t graph_column(const Graph *graph, const GraphRow *row, uint64_t edge)
{
    uint64_t column = 0;
    graph_columns(graph, row, edge, 1, &column);
    return column;
}

START_TEST(rmat_rows_tile_the_edges_and_columns_ascend)
{
    static const uint64_t vertex_counts[] = {1, 2, 3, 777, 1024};
    Graph graph = graph_rmat(vertex_counts[_i], 10007, 5);
    uint64_t edge = 0, faults = 0;
    for (uint64_t vertex = 0; vertex < graph.rows; vertex++) {
        GraphRow row = graph_row(&graph, vertex);
        ck_assert_uint_eq(row.first_edge, edge);
        for (uint64_t last = 0; edge < row.first_edge + row.edges; edge++) {
            uint64_t column = graph_column(&graph, &row, edge);
            faults += column < last || column >= graph.columns;
            last = column;
        }
    }
    ck_assert_uint_eq(edge, 10007);
    ck_assert_uint_eq(faults, 0);
}
END_TEST

START_TEST(rmat_quadrants_get_their_shares_at_every_scale)
{
    enum { SCALE = 12, EDGES = 200000 };
    static const double shares[] = {0.57, 0.19, 0.19, 0.05};
    Graph graph = graph_rmat(1 << SCALE, EDGES, 1);
    double counts[SCALE][4] = {0};
    for (uint64_t vertex = 0; vertex < graph.rows; vertex++) {
        GraphRow row = graph_row(&graph, vertex);
        for (uint64_t edge = row.first_edge; edge < row.first_edge + row.edges; edge++) {
            uint64_t column = graph_column(&graph, &row, edge);
            for (int bit = 0; bit < SCALE; bit++)
                counts[bit][(vertex >> bit & 1) * 2 + (column >> bit & 1)]++;
        }
    }
    for (int bit = 0; bit < SCALE; bit++)
        for (int quadrant = 0; quadrant < 4; quadrant++)
            ck_assert_double_eq_tol(counts[bit][quadrant] / EDGES, shares[quadrant], 0.005);
}
END_TEST

/* Row 0 names every eighth column, 33 in all; row 1 is empty; row 2 names column 8. */
static char *fan_source(const char *workload)
{
    g_autoptr(GString) matrix = g_string_new(BANNER "pattern general\n320 320 34\n3 9\n");
    for (int i = 0; i < 33; i++)
        g_string_append_printf(matrix, "1 %d\n", 8 * i + 1);
    return source_for(workload, matrix->str);
}

static const struct {
    const char *workload, *full_row, *empty_row, *by_column;
    OpKind kind;
    int accesses;
} walks[] = {
    /* Two accesses a row, and three or two for each of the three groups of edges. */
    {"spmv", "r.rr.rrr.rw", "r.w", "x", OP_READ, 2 * 320 + 3 * 3},
    {"pagerank,passes=1", "rr.r.ar.a", "rr.", "sums", OP_ATOMIC, 2 * 320 + 3 * 2 + 3 * 3},
};

START_TEST(a_warp_waits_for_its_columns_and_then_follows_them)
{
    g_autofree char *source = fan_source(walks[_i].workload);
    g_autoptr(Trace) trace = open_trace(source);
    g_autoptr(GPtrArray) kernels = kernels_named(trace, NULL);
    g_autofree char *full = warp_outline(kernels->pdata[0], 0, 0),
                    *empty = warp_outline(kernels->pdata[0], 0, 1);
    ck_assert_str_eq(full, walks[_i].full_row);
    ck_assert_str_eq(empty, walks[_i].empty_row);
    ck_assert_int_eq(census_of(source).accesses, walks[_i].accesses);
    g_autoptr(GArray) touches = sector_touches(kernels->pdata[0], walks[_i].kind,
                                               allocation_named(trace, walks[_i].by_column));
    for (guint sector = 0; sector < touches->len; sector++)
        ck_assert_uint_eq(touches_at(touches, sector), (sector < 33) + (sector == 1));
}
END_TEST

START_TEST(complex_values_take_twice_the_room)
{
    g_autofree char *source = source_for("spmv", BANNER "complex general\n2 5 1\n1 5 1 1\n");
    g_autoptr(Trace) trace = open_trace(source);
    ck_assert_uint_eq(allocation_named(trace, "x").bytes, 40);
    ck_assert_uint_eq(allocation_named(trace, "y").bytes, 16);
}
END_TEST

/* Shortest paths by relaxation, which shares nothing with the generator's queue. */
static unsigned *distances_from(const Graph *graph, uint64_t source)
{
    unsigned *distances = g_new(unsigned, graph->rows);
    for (uint64_t vertex = 0; vertex < graph->rows; vertex++)
        distances[vertex] = vertex == source ? 0 : INT_MAX;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint64_t vertex = 0; vertex < graph->rows; vertex++) {
            GraphRow row = graph_row(graph, vertex);
            for (uint64_t i = 0; i < row.edges; i++) {
                unsigned *distance = &distances[graph_column(graph, &row, row.first_edge + i)];
                changed |= distances[vertex] + 1 < *distance;
                *distance = MIN(*distance, distances[vertex] + 1);
            }
        }
    }
    return distances;
}

static void assert_levels(const Trace *trace, const Graph *graph, uint64_t source)
{
    g_autofree unsigned *distances = distances_from(graph, source);
    g_autoptr(GPtrArray) kernels = kernels_named(trace, NULL);
    uint64_t reached = 0;
    for (guint level = 0; level < kernels->len; level++) {
        const TraceItem *kernel = kernels->pdata[level];
        g_autoptr(GArray) bounds =
            sector_touches(kernel, OP_READ, allocation_named(trace, "offsets"));
        g_autoptr(GArray) claims =
            sector_touches(kernel, OP_ATOMIC, allocation_named(trace, "levels"));
        g_autoptr(GArray) slots =
            sector_touches(kernel, OP_WRITE, allocation_named(trace, "queue"));
        g_autofree uint32_t *expected_bounds = g_new0(uint32_t, bounds->len);
        g_autofree bool *has_next_level = g_new0(bool, claims->len);
        uint64_t found = 0;
        for (uint64_t vertex = 0; vertex < graph->rows; vertex++) {
            /* A sector holds four offsets, or eight levels. */
            bool in_frontier = distances[vertex] == level;
            reached += in_frontier;
            expected_bounds[vertex / 4] += in_frontier;
            expected_bounds[(vertex + 1) / 4] += in_frontier && vertex % 4 == 3;
            has_next_level[vertex / 8] |= distances[vertex] == level + 1;
            found += distances[vertex] == level + 1;
        }
        ck_assert_mem_eq(bounds->data, expected_bounds, bounds->len * sizeof(uint32_t));
        for (guint sector = 0; sector < claims->len; sector++) {
            bool is_appended =
                found && sector >= reached / 8 && sector <= (reached + found - 1) / 8;
            ck_assert_int_eq(touches_at(claims, sector) > 0, has_next_level[sector]);
            ck_assert_int_eq(touches_at(slots, sector) > 0, is_appended);
        }
        ck_assert_int_eq(found == 0, level + 1 == kernels->len);
    }
}

START_TEST(the_levels_of_a_search_are_the_shortest_distances)
{
    g_autoptr(Trace) trace = open_trace("gen:bfs,bytes=16000,degree=4,seed=3,source=130");
    Graph graph = graph_rmat(1000, 4000, 3);
    g_autoptr(GPtrArray) kernels = kernels_named(trace, NULL);
    ck_assert_uint_ge(kernels->len, 4);
    assert_levels(trace, &graph, 130);
}
END_TEST

START_TEST(a_search_of_a_file_follows_edges_from_row_to_column)
{
    /* A diamond from vertex 0 to vertex 3, and an edge into it from a vertex that is never reached.
     */
    g_autofree char *source =
        source_for("bfs", BANNER "pattern general\n5 5 5\n1 2\n1 3\n2 4\n3 4\n5 1\n");
    g_autoptr(Trace) trace = open_trace(source);
    g_autoptr(GPtrArray) kernels = kernels_named(trace, NULL);
    g_autofree char *program = program_outline(trace);
    ck_assert_str_eq(program, "WWWWWKRKRKRR");
    g_autofree char *winner = warp_outline(kernels->pdata[1], 0, 0),
                    *loser = warp_outline(kernels->pdata[1], 0, 1);
    ck_assert_str_eq(winner, "r.r.r.r.a.a.w");
    ck_assert_str_eq(loser, "r.r.r.r.a");
    ck_assert_uint_eq(census_of(source).accesses, 7 + 7 + 5 + 2);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, rmat_rows_tile_the_edges_and_columns_ascend, 0, 5);
    tcase_add_test(tests, rmat_quadrants_get_their_shares_at_every_scale);
    tcase_add_loop_test(tests, a_warp_waits_for_its_columns_and_then_follows_them, 0,
                        G_N_ELEMENTS(walks));
    tcase_add_test(tests, complex_values_take_twice_the_room);
    tcase_add_test(tests, the_levels_of_a_search_are_the_shortest_distances);
    tcase_add_test(tests, a_search_of_a_file_follows_edges_from_row_to_column);
}
