/* The generators of one simple kernel each. */
#include "tests/support/census.h"
#include "tests/support/support.h"

#include <math.h>

/* Counted in traces captured on an H200, by a reader that is not this project's. */
static const struct {
    const char *source;
    uint64_t kernels, ctas, accesses, pages_4k, sector_bytes;
} captured[] = {
    {"gen:triad,bytes=64MiB,passes=3", 3, 196608, 4718592, 49152, 603979776},
    {"gen:gather,bytes=256MiB,passes=2,seed=0", 2, 1024, 16384, 64512, 9437184},
    {"gen:transpose,bytes=64MiB", 1, 65536, 1048576, 32768, 603979776},
    {"gen:matmul,bytes=576KiB,kernel=naive", 1, 576, 3543552, 432, 283705344},
    {"gen:matmul,bytes=4MiB", 1, 1024, 2129920, 3072, 272629760},
    {"gen:stencil2d,bytes=24MiB,width=1024,band=48,passes=4", 4, 512, 4718592, 12288, 652738560},
    {"gen:stencil2d,bytes=24MiB,width=1024,band=48,execution=persistent", 1, 128, 4718592, 12288,
     652738560},
    {"gen:stencil2d,bytes=24MiB,width=1024,band=48,execution=cached", 1, 128, 450560, 6400,
     57671680},
};

START_TEST(counts_equal_those_of_the_captured_kernel)
{
    Census census = census_of(captured[_i].source);
    ck_assert_uint_eq(census.kernels, captured[_i].kernels);
    ck_assert_uint_eq(census.ctas, captured[_i].ctas);
    ck_assert_uint_eq(census.accesses, captured[_i].accesses);
    ck_assert_uint_eq(census.pages_4k, captured[_i].pages_4k);
    ck_assert_uint_eq(census.sector_bytes, captured[_i].sector_bytes);
}
END_TEST

/* The counts are worked out from the kernels' loops. The warp is the first of the first launch. */
static const struct {
    const char *source, *program, *warp;
    int reads, writes, atomics;
} outlines[] = {
    /* 250 floats are 8 warps. */
    {"gen:triad,bytes=1000,passes=2", "WWWKK", "rrw", 2 * 8 * 2, 2 * 8, 0},
    {"gen:triad,bytes=128,init=inputs,read_back=on", "WWKR", "rrw", 2, 1, 0},
    {"gen:triad,bytes=128,init=gpu", "FFFK", "rrw", 2, 1, 0},
    /* 256 threads; then a 33rd, at byte 4096 of 4100. */
    {"gen:strided,bytes=1MiB,stride=4KiB,access=update", "WK", "rw", 8, 8, 0},
    {"gen:strided,bytes=4100,stride=128,access=write", "WK", "w", 0, 2, 0},
    {"gen:gather,bytes=1MiB,lookups=65,passes=2", "WKKR", "rw", 6, 6, 0},
    {"gen:scatter,bytes=1MiB,updates=65", "WKR", "w", 0, 3, 0},
    {"gen:scatter,bytes=1MiB,updates=65,atomic=on", "WKR", "a", 0, 0, 3},
    {"gen:pointer-chase,bytes=1280,chains=3", "WK", "r.r.r.r.", 10, 0, 0},
    /* A side of 33 is two warps to a row, and two tiles each way. */
    {"gen:transpose,bytes=4356", "WKR", "rw", 66, 66, 0},
    {"gen:matmul,bytes=4356", "WWKR", "rr|c|rr|c|w", 2 * 66 * 2, 66, 0},
    {"gen:matmul,bytes=36,kernel=naive", "WWKR", "rrrrrr.cw", 3 * 6, 3, 0},
    /* 3 rows of 1100 floats, which are 35 warps; then 5 x 5 rows of one warp. */
    {"gen:stencil2d,bytes=13200,width=1100,band=2,passes=1", "WKR", "crrrrrwcrrrrrw", 5 * 105, 105,
     0},
    {"gen:stencil3d,bytes=500,band=1,passes=2", "WKKR", "crrrrrrrw", 2 * 7 * 25, 2 * 25, 0},
    /* Bags of 3, 3 and 1, each on two warps. */
    {"gen:embedding,bytes=1MiB,row_bytes=600,lookups=7,bag=3,passes=2", "WWKWKR", "r.rrrw",
     2 * 2 * (3 + 7), 2 * 2 * 3, 0},
    {"gen:ping-pong,bytes=1025,passes=2", "WKWKW", "rw", 6, 6, 0},
    {"gen:ping-pong,bytes=512,passes=1,instructions=100", "WKW", "r.cw", 1, 1, 0},
};

START_TEST(programs_and_warps_are_as_worked_out)
{
    g_autoptr(Trace) trace = open_trace(outlines[_i].source);
    g_autoptr(GPtrArray) kernels = kernels_named(trace, NULL);
    g_autofree char *program = program_outline(trace),
                    *warp = warp_outline(kernels->pdata[0], 0, 0);
    ck_assert_str_eq(program, outlines[_i].program);
    ck_assert_str_eq(warp, outlines[_i].warp);
    Census census = census_of(outlines[_i].source);
    ck_assert_int_eq(census.ops[OP_READ], outlines[_i].reads);
    ck_assert_int_eq(census.ops[OP_WRITE], outlines[_i].writes);
    ck_assert_int_eq(census.ops[OP_ATOMIC], outlines[_i].atomics);
}
END_TEST

/* Sides of 100, 20 and 1100 x 8 fill no tile or band. */
static const struct {
    const char *source, *read, *written;
    uint64_t launch, bytes;
} whole_arrays[] = {
    {"gen:transpose,bytes=40100", "in", "out", 0, 40000},
    {"gen:matmul,bytes=40000", "a", "c", 0, 40000},
    {"gen:matmul,bytes=40000,kernel=naive", "b", "c", 0, 40000},
    {"gen:stencil2d,bytes=35200,width=1100,band=3", "grid.0", "grid.1", 0, 35200},
    {"gen:stencil2d,bytes=40000", "grid.1", "grid.0", 1, 40000},
    {"gen:stencil3d,bytes=32000", "grid.1", "grid.0", 3, 32000},
};

START_TEST(ragged_edges_leave_nothing_out)
{
    g_autoptr(Trace) trace = open_trace(whole_arrays[_i].source);
    g_autoptr(GPtrArray) kernels = kernels_named(trace, NULL);
    const TraceItem *kernel = kernels->pdata[whole_arrays[_i].launch];
    ck_assert_uint_eq(touched_bytes(trace, kernel, OP_READ, whole_arrays[_i].read),
                      whole_arrays[_i].bytes);
    ck_assert_uint_eq(touched_bytes(trace, kernel, OP_WRITE, whole_arrays[_i].written),
                      whole_arrays[_i].bytes);
    ck_assert_uint_eq(touched_bytes(trace, kernel, OP_WRITE, whole_arrays[_i].read), 0);
}
END_TEST

static GArray *first_launch_touches(const char *source, OpKind kind, const char *allocation)
{
    g_autoptr(Trace) trace = open_trace(source);
    g_autoptr(GPtrArray) kernels = kernels_named(trace, NULL);
    return sector_touches(kernels->pdata[0], kind, allocation_named(trace, allocation));
}

START_TEST(a_stride_skips_what_lies_between)
{
    g_autoptr(GArray) touches =
        first_launch_touches("gen:strided,bytes=9600,stride=96", OP_READ, "array");
    for (guint sector = 0; sector < touches->len; sector++)
        ck_assert_uint_eq(touches_at(touches, sector), sector % 3 == 0);
}
END_TEST

START_TEST(a_stencil_reads_each_cell_once_for_each_point)
{
    /* Rows of one warp, so that the shifted loads cover the same sectors; edges are clamped. */
    g_autoptr(GArray) touches =
        first_launch_touches("gen:stencil3d,bytes=128KiB,band=5", OP_READ, "grid.0");
    for (guint sector = 0; sector < touches->len; sector++)
        ck_assert_uint_eq(touches_at(touches, sector), 7);
}
END_TEST

START_TEST(a_chase_visits_each_node_once)
{
    static const unsigned node_counts[] = {3, 4, 5, 1000, 4096, 4097};
    g_autofree char *source =
        g_strdup_printf("gen:pointer-chase,bytes=%u,node_bytes=32,chains=3", 32 * node_counts[_i]);
    g_autoptr(GArray) touches = first_launch_touches(source, OP_READ, "list");
    for (guint node = 0; node < node_counts[_i]; node++)
        ck_assert_uint_eq(touches_at(touches, node), 1);
}
END_TEST

static void count_page_changes(void *user, uint64_t cta G_GNUC_UNUSED, uint32_t warp G_GNUC_UNUSED,
                               OpSpan ops)
{
    uint64_t *page_and_changes = user;
    for (; ops.next != ops.end; ops.next++)
        if (op_is_access(ops.next)) {
            page_and_changes[1] += ops.next->address / 4096 != page_and_changes[0];
            page_and_changes[0] = ops.next->address / 4096;
        }
}

START_TEST(a_chase_has_no_locality)
{
    /* Of 8192 hops among 256 pages, about 31 stay in their page. */
    g_autoptr(Trace) trace = open_trace("gen:pointer-chase,bytes=1MiB");
    g_autoptr(GPtrArray) kernels = kernels_named(trace, NULL);
    uint64_t page_and_changes[2] = {0};
    body_visit(((TraceItem *)kernels->pdata[0])->launch.body, count_page_changes, page_and_changes,
               NULL);
    ck_assert_double_eq_tol(page_and_changes[1], 8192 - 31, 25);
}
END_TEST

START_TEST(random_indices_are_uniform_and_new_in_each_pass)
{
    /* n draws from n pages miss a share of 1/e. The larger table takes the 64-bit hash. */
    Census small = census_of("gen:scatter,bytes=64MiB,updates=8192,passes=2");
    Census large = census_of("gen:scatter,bytes=2GiB,updates=262144,passes=2");
    ck_assert_double_eq_tol(small.pages_4k / 16384.0, 1 - exp(-1), 0.01);
    ck_assert_double_eq_tol(large.pages_4k / 524288.0, 1 - exp(-1), 0.003);
}
END_TEST

static int compare_descending(const void *a, const void *b)
{
    return (int)*(const uint32_t *)b - (int)*(const uint32_t *)a;
}

START_TEST(lookups_follow_zipfs_law)
{
    enum { ROWS = 1000, LOOKUPS = 200000 };
    static const char *const skews[] = {"0", "0.5", "1", "1.05", "2"};
    g_autofree char *source = g_strdup_printf(
        "gen:embedding,bytes=%d,row_bytes=32,lookups=%d,skew=%s", 32 * ROWS, LOOKUPS, skews[_i]);
    g_autoptr(GArray) touches = first_launch_touches(source, OP_READ, "table");
    uint32_t first_row = touches_at(touches, 0);
    g_array_sort(touches, compare_descending);
    ck_assert_msg(first_row < touches_at(touches, 0), "popular rows are not shuffled");
    double skew = g_ascii_strtod(skews[_i], NULL), total = 0;
    for (int rank = 1; rank <= ROWS; rank++)
        total += pow(rank, -skew);
    for (int rank = 1; rank <= ROWS; rank++) {
        double expected = LOOKUPS * pow(rank, -skew) / total;
        ck_assert_double_eq_tol(touches_at(touches, rank - 1), expected, 5 * sqrt(expected) + 1);
    }
}
END_TEST

START_TEST(the_cpu_takes_back_only_its_share)
{
    g_autoptr(Trace) trace = open_trace("gen:ping-pong,bytes=1MiB,cpu_share=25%");
    ck_assert_uint_eq(trace_at(trace, trace->items->len - 1)->host.ranges->bytes, 256 * KIB);
}
END_TEST

START_TEST(arithmetic_includes_the_turns_of_the_other_warps)
{
    /* 396 instructions are 50 ns of an SM, which holds one CTA of 8 warps, or when full, 64 warps.
     */
    g_autoptr(Trace) alone = open_trace("gen:ping-pong,bytes=512,passes=1,instructions=396");
    g_autoptr(Trace) full = open_trace("gen:ping-pong,bytes=5MiB,passes=1,instructions=396");
    g_autofree char *alone_text = trace_to_text(alone), *full_text = trace_to_text(full);
    assert_contains(alone_text, "\ncompute 400\n");
    assert_contains(full_text, "\ncompute 3200\n");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, counts_equal_those_of_the_captured_kernel, 0,
                        G_N_ELEMENTS(captured));
    tcase_add_loop_test(tests, programs_and_warps_are_as_worked_out, 0, G_N_ELEMENTS(outlines));
    tcase_add_loop_test(tests, ragged_edges_leave_nothing_out, 0, G_N_ELEMENTS(whole_arrays));
    tcase_add_test(tests, a_stride_skips_what_lies_between);
    tcase_add_test(tests, a_stencil_reads_each_cell_once_for_each_point);
    tcase_add_loop_test(tests, a_chase_visits_each_node_once, 0, 6);
    tcase_add_test(tests, a_chase_has_no_locality);
    tcase_add_test(tests, random_indices_are_uniform_and_new_in_each_pass);
    tcase_add_loop_test(tests, lookups_follow_zipfs_law, 0, 5);
    tcase_add_test(tests, the_cpu_takes_back_only_its_share);
    tcase_add_test(tests, arithmetic_includes_the_turns_of_the_other_warps);
}
