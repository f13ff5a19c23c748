/* The generators that come in a plain form and an improved one. */
#include "tests/support/census.h"
#include "tests/support/replays.h"

/* Sums of kernel durations measured on an H200. */
static const struct {
    const char *source;
    double measured_ns;
} timed[] = {
    {"gen:triad,bytes=64MiB,passes=3,init=inputs", 185344},
    {"gen:gather,bytes=256MiB,passes=2,seed=0", 9824},
    {"gen:transpose,bytes=64MiB", 258848},
    {"gen:matmul,bytes=576KiB,kernel=naive", 25120},
    {"gen:matmul,bytes=4MiB", 237632},
    {"gen:stencil2d,bytes=24MiB,width=1024,band=48", 102464},
    {"gen:stencil2d,bytes=24MiB,width=1024,band=48,execution=persistent", 102144},
    {"gen:stencil2d,bytes=24MiB,width=1024,band=48,execution=cached", 31808},
};

START_TEST(local_time_is_within_a_tenth_of_the_real_kernel)
{
    g_autoptr(json_t) result =
        RUN(.trace = timed[_i].source, .system = "h200-pcie", .policy = "ideal");
    ck_assert_double_eq_tol(json_number_at(result, "kernel_time_ns") / timed[_i].measured_ns, 1,
                            0.1);
}
END_TEST

/* Sizes that fill no tile, band or run. The last launch must write every cell of its array. */
static const struct {
    const char *source, *written;
    uint64_t launches, bytes;
} whole_results[] = {
    {"gen:stencil2d,bytes=352000,width=2200,band=7,execution=persistent,ctas=4,passes=1", "grid.1",
     1, 352000},
    {"gen:stencil2d,bytes=352000,width=2200,band=7,execution=cached,ctas=4,cache=40KiB,passes=1",
     "grid.1", 1, 352000},
    {"gen:stencil3d,bytes=32000,band=3,execution=cached,ctas=2,cache=10KiB,passes=1", "grid.1", 1,
     32000},
    {"gen:stencil2d,bytes=352000,width=2200,depth=5,passes=12", "grid.1", 3, 352000},
    {"gen:stencil3d,bytes=2048000,depth=3,passes=4", "grid.0", 2, 2048000},
    {"gen:cg,bytes=40000,passes=2", "p", 6, 40000},
    {"gen:cg,bytes=40000,execution=cached,ctas=3,cache=32KiB", "x", 1, 40000},
    /* 98 runs of 1024 keys: 7 rounds in pairs, 3 in eights. */
    {"gen:merge-sort,bytes=400000", "keys.1", 8, 400000},
    {"gen:merge-sort,bytes=400000,ways=8", "keys.1", 4, 400000},
    {"gen:ray-cast,bytes=128KiB,passes=2", "image", 2, 32 * 32 * 4},
};

START_TEST(every_result_is_written)
{
    g_autoptr(Trace) trace = open_trace(whole_results[_i].source);
    g_autoptr(GPtrArray) kernels = kernels_named(trace, NULL);
    ck_assert_uint_eq(kernels->len, whole_results[_i].launches);
    ck_assert_uint_eq(
        touched_bytes(trace, kernels->pdata[kernels->len - 1], OP_WRITE, whole_results[_i].written),
        whole_results[_i].bytes);
    g_autoptr(json_t) result = RUN(.trace = whole_results[_i].source, .policy = "ideal");
    assert_result(result, "accesses.total", census_of(whole_results[_i].source).accesses);
}
END_TEST

START_TEST(a_merge_moves_each_key_once)
{
    g_autofree char *source = g_strdup_printf("gen:merge-sort,bytes=400000,ways=%d", 1 << _i);
    g_autoptr(Trace) trace = open_trace(source);
    g_autoptr(GPtrArray) kernels = kernels_named(trace, NULL);
    for (guint i = 1; i < kernels->len; i++) {
        g_autoptr(GArray) touches = sector_touches(
            kernels->pdata[i], OP_WRITE, allocation_named(trace, i % 2 ? "keys.1" : "keys.0"));
        guint wrong = 0;
        for (guint sector = 0; sector < touches->len; sector++)
            wrong += touches_at(touches, sector) != 1;
        ck_assert_uint_eq(wrong, 0);
    }
}
END_TEST

START_TEST(multiway_merging_of_a_gibibyte_needs_3_rounds_against_18)
{
    g_autoptr(Trace) pairwise = open_trace("gen:merge-sort,bytes=1GiB");
    g_autoptr(Trace) multiway = open_trace("gen:merge-sort,bytes=1GiB,ways=64");
    g_autoptr(GPtrArray) pairs = kernels_named(pairwise, "merge_pairs");
    g_autoptr(GPtrArray) heaps = kernels_named(multiway, "merge_multiway");
    ck_assert_uint_eq(pairs->len, 18);
    ck_assert_uint_eq(heaps->len, 3);
}
END_TEST

static const struct {
    const char *source;
    uint64_t sector_bytes;
} traffic[] = {
    /* Two bands of 32 rows, of which each also reads 4 rows of the other: 72 in and 64 out. */
    {"gen:stencil2d,bytes=64KiB,width=256,band=32,depth=4", (72 + 64) * KIB},
    /* All on chip. 64 rows in and out; 2 halo rows for each band and step; 2 rim rows, 3 times. */
    {"gen:stencil2d,bytes=64KiB,width=256,band=32,execution=cached",
     (64 + 64 + 2 * 2 * 4 + 2 * 2 * 3) * KIB},
    /* One query: its key, 14 probes or 4 nodes of 16 keys, and its result. */
    {"gen:search,bytes=64KiB,queries=1", 16 * SECTOR_BYTES},
    {"gen:search,bytes=64KiB,queries=1,layout=btree", 2 * SECTOR_BYTES + 4 * 64},
    /* Head on, each voxel is read once; but a brick's sector serves two samples. */
    {"gen:ray-cast,bytes=128KiB,passes=1", 128 * KIB + 4 * KIB},
    {"gen:ray-cast,bytes=128KiB,passes=1,layout=bricks", 256 * KIB + 4 * KIB},
};

START_TEST(traffic_is_as_worked_out)
{
    ck_assert_uint_eq(census_of(traffic[_i].source).sector_bytes, traffic[_i].sector_bytes);
}
END_TEST

START_TEST(a_cached_solver_reads_its_matrix_once)
{
    for (uint32_t is_cached = 0; is_cached < 2; is_cached++) {
        g_autoptr(Trace) trace = open_trace(is_cached ? "gen:cg,bytes=64KiB,execution=cached"
                                                      : "gen:cg,bytes=64KiB,execution=persistent");
        g_autoptr(GPtrArray) kernels = kernels_named(trace, NULL);
        g_autoptr(GArray) touches =
            sector_touches(kernels->pdata[0], OP_READ, allocation_named(trace, "values"));
        ck_assert_uint_eq(touches_at(touches, 0), is_cached ? 1 : 4);
        ck_assert_uint_eq(touches_at(touches, touches->len - 1), is_cached ? 1 : 4);
    }
}
END_TEST

START_TEST(a_query_visits_about_the_leaves_that_its_ball_overlaps)
{
    /* 4096 leaves of 16 points are cells of side 1/16. The radius for k = 4 is 0.391 of that, and
     * 15 of 16 cells have a neighbour each way: (1 + 2 * 0.391 * 15 / 16)^3 = 5.2 leaves. */
    g_autoptr(Trace) trace = open_trace("gen:kd-tree,bytes=1MiB,queries=1,passes=2000");
    g_autoptr(GPtrArray) kernels = kernels_named(trace, NULL);
    uint64_t bytes = 0;
    for (guint i = 0; i < kernels->len; i++)
        bytes += touched_bytes(trace, kernels->pdata[i], OP_READ, "points");
    ck_assert_double_eq_tol((double)bytes / 256 / 2000, 5.2, 0.2);
}
END_TEST

START_TEST(sorted_queries_share_their_way_down)
{
    ck_assert_uint_lt(census_of("gen:kd-tree,bytes=1MiB,sorted=on").sector_bytes,
                      census_of("gen:kd-tree,bytes=1MiB").sector_bytes * 2 / 3);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, local_time_is_within_a_tenth_of_the_real_kernel, 0,
                        G_N_ELEMENTS(timed));
    tcase_add_loop_test(tests, every_result_is_written, 0, G_N_ELEMENTS(whole_results));
    tcase_add_loop_test(tests, a_merge_moves_each_key_once, 1, 8);
    tcase_add_test(tests, multiway_merging_of_a_gibibyte_needs_3_rounds_against_18);
    tcase_add_loop_test(tests, traffic_is_as_worked_out, 0, G_N_ELEMENTS(traffic));
    tcase_add_test(tests, a_cached_solver_reads_its_matrix_once);
    tcase_add_test(tests, a_query_visits_about_the_leaves_that_its_ball_overlaps);
    tcase_add_test(tests, sorted_queries_share_their_way_down);
}
