/* Times worked out by hand on tests/data/round.ini, to the nanosecond. */
#include "tests/support/replays.h"

#define MEMORY "umtrace 1\nalloc 0x200000 0x800000\n"
#define WARP_ON(gpu) "kernel k grid=1,1,1 block=32,1,1 gpu=" #gpu "\ncta 0\nwarp 0\n"

enum {
    LAUNCH = 1000,
    L2_TLB = 10,
    WALK_STEP = 50,
    COLD_TRANSLATION = L2_TLB + 4 * WALK_STEP, /* of a 2 MiB page in a five-level table */
    LOCAL_MISS = 1 + 300,
    PCIE_LINE = 8,
    PCIE_HOP = 100,
    HOST_MEMORY = 200,
    LINES_IN_A_MIB = 8192,
};

static int64_t kernel_ns(const char *trace, const char *policy, const char *set)
{
    g_autoptr(json_t) result = RUN(.trace = trace, .policy = policy, .set = set);
    return number_in(result, "kernel_time_ns");
}

START_TEST(one_miss)
{
    g_autoptr(json_t) result =
        RUN(.trace = MEMORY WARP_ON(0) "r 0 0x200000:128\n", .policy = "ideal");
    assert_result(result, "kernel_time_ns", LAUNCH + COLD_TRANSLATION + LOCAL_MISS);
    assert_result(result, "stalls.translation_ns", COLD_TRANSLATION);
    assert_result(result, "stalls.local_memory_ns", LOCAL_MISS);
    assert_result(result, "tlb.walks", 1);
}

START_TEST(caches_shorten_later_loads)
{
    const int first = LAUNCH + COLD_TRANSLATION + LOCAL_MISS;
    const char *twice = MEMORY WARP_ON(0) "r 0 0x200000:128\nwait\nr 0 0x200000:128\n";
    ck_assert_int_eq(kernel_ns(twice, "ideal", NULL), first + 20);
    ck_assert_int_eq(kernel_ns(twice, "ideal", "cache.l1_size=0"), first + 1 + 100);
    ck_assert_int_eq(kernel_ns(twice, "ideal", "cache.l1_size=0 cache.l2_size=0"),
                     first + LOCAL_MISS);
}

START_TEST(the_walk_cache_spares_upper_levels)
{
    const char *two_blocks = MEMORY WARP_ON(0) "r 0 0x200000:128\nwait\nr 0 0x400000:128\n";
    const int rest = LAUNCH + COLD_TRANSLATION + 2 * LOCAL_MISS;
    ck_assert_int_eq(kernel_ns(two_blocks, "ideal", NULL), rest + L2_TLB + WALK_STEP);
    ck_assert_int_eq(kernel_ns(two_blocks, "ideal", "tlb.walk_cache_entries=0"),
                     rest + COLD_TRANSLATION);
}

START_TEST(loads_overlap_up_to_the_limit)
{
    const char *loads =
        MEMORY WARP_ON(0) "r 0 0x200000:128\nwait\n"
                          "r 1 0x200080:128\nr 1 +128:128\nr 1 +128:128\nr 1 +128:128\n";
    const int first = LAUNCH + COLD_TRANSLATION + LOCAL_MISS;
    ck_assert_int_eq(kernel_ns(loads, "ideal", NULL), first + 4 + 300);
    ck_assert_int_eq(kernel_ns(loads, "ideal", "gpu.loads_in_flight=2"), first + 2 * (2 + 300));
}

START_TEST(one_fault)
{
    const int raised = LAUNCH + L2_TLB + 5 * WALK_STEP + 10;
    const int fetched = 5000 + 2000 + 100;       /* wake, batch, one entry */
    const int prepared = 1000 + 400 + 700 + 600; /* block, frame, CPU unmap, GPU map */
    const int copied = 1000 + 4096 / 16;
    const int replayed = 3000 + L2_TLB + WALK_STEP + LOCAL_MISS;
    const char *trace = MEMORY "host w 0x200000 4096\n" WARP_ON(0) "r 0 0x200000:128\n";
    g_autoptr(json_t) result = RUN(.trace = trace, .policy = "on-touch");
    assert_result(result, "kernel_time_ns", raised + fetched + prepared + copied + replayed);
    assert_result(result, "job_time_ns", number_in(result, "kernel_time_ns"));
    assert_result(result, "faults.gpu", 1);
    assert_result(result, "faults.gpu_batches", 1);
    assert_result(result, "migration.h2d.bytes", 4096);
    ck_assert_int_eq(kernel_ns(trace, "on-touch", "driver.fault_latency=20us"),
                     raised + 20000 + copied + replayed - 3000);
}

START_TEST(one_remote_load)
{
    ck_assert_int_eq(kernel_ns(MEMORY WARP_ON(2) "r 0 0x200000:128\n", "zero-copy", NULL),
                     LAUNCH + COLD_TRANSLATION + PCIE_LINE + 2 * PCIE_HOP + HOST_MEMORY);
    ck_assert_int_eq(kernel_ns("umtrace 1\nalloc 0x200000 0x200000 kind=device gpu=3\n" WARP_ON(
                                   2) "r 0 0x200000:128\n",
                               "nvidia-uvm", "trace.device_memory=keep"),
                     LAUNCH + COLD_TRANSLATION + 2 * 50 + LOCAL_MISS);
}

#define READS_A_MIB(gpu, address) WARP_ON(gpu) "r 0 " #address ":0x100000\n"

START_TEST(one_saturated_link)
{
    const char *trace = MEMORY READS_A_MIB(2, 0x200000);
    const int rest = LAUNCH + 2 * PCIE_HOP + HOST_MEMORY;
    ck_assert_int_eq(kernel_ns(trace, "zero-copy", NULL), rest + LINES_IN_A_MIB * PCIE_LINE);
    ck_assert_int_eq(kernel_ns(trace, "zero-copy", "link.pcie.read_overhead=32B"),
                     rest + LINES_IN_A_MIB * 10);
    ck_assert_int_eq(kernel_ns(trace, "zero-copy", "link.pcie.request_gap=11ns"),
                     rest + LINES_IN_A_MIB * 11);
    ck_assert_int_eq(kernel_ns(trace, "zero-copy", "link.pcie.read_gap=12ns"),
                     rest + LINES_IN_A_MIB * 12);
    ck_assert_int_eq(kernel_ns(trace, "zero-copy", "topology.host_bandwidth=32GB/s"),
                     rest + LINES_IN_A_MIB * 4);
}

START_TEST(two_gpus_share_a_switch)
{
    ck_assert_int_eq(
        kernel_ns(MEMORY READS_A_MIB(0, 0x200000) READS_A_MIB(1, 0x400000), "zero-copy", NULL),
        LAUNCH + 2 * LINES_IN_A_MIB * PCIE_LINE + 4 * PCIE_HOP + HOST_MEMORY);
    ck_assert_int_eq(
        kernel_ns(MEMORY READS_A_MIB(2, 0x200000) READS_A_MIB(3, 0x400000), "zero-copy", NULL),
        LAUNCH + LINES_IN_A_MIB * PCIE_LINE + 2 * PCIE_HOP + HOST_MEMORY);
}

START_TEST(a_load_follows_the_store_before_it)
{
    const char *trace = MEMORY WARP_ON(2) "r 0 0x200000:128\nw 1 0x200080:128\nr 2 0x200100:128\n";
    const int stored = LAUNCH + COLD_TRANSLATION + PCIE_LINE + 2 * PCIE_HOP + HOST_MEMORY;
    ck_assert_int_eq(kernel_ns(trace, "zero-copy", "host.write_latency=300ns"),
                     stored + 300 + 2 * PCIE_HOP + HOST_MEMORY);
}

START_TEST(an_explicit_prefetch_runs_at_the_link_rate)
{
    g_autoptr(json_t) result = RUN(.trace = MEMORY "host w 0x200000 0x200000\nmark before\n"
                                                   "prefetch 0x200000 0x200000 gpu0\n");
    ck_assert_int_eq(number_in(result, "time_ns") - number_in(result, "marks.0.time_ns"),
                     10000 + 1000 + 400 + 700 + 600 + 1000 + (2 << 20) / 16);
}

#define THINKER(options)                                                                           \
    "kernel k grid=1,1,1 block=32,1,1 " options "\ncta 0\nwarp 0\ncompute 5000\n"

START_TEST(streams_overlap_unless_ordered)
{
    const int one = LAUNCH + 5000;
    const struct {
        const char *trace;
        int kernels_in_a_row;
    } cases[] = {
        {MEMORY THINKER("") THINKER(""), 2},
        {MEMORY THINKER("stream=1") THINKER("stream=2"), 1},
        {MEMORY THINKER("gpu=0") THINKER("gpu=1"), 1},
        {MEMORY THINKER("gpu=1") THINKER(""), 2},
        {MEMORY THINKER("stream=1") "sync\n" THINKER("stream=2"), 2},
        {MEMORY THINKER("stream=1") "sync stream=3\n" THINKER("stream=2"), 1},
        {MEMORY THINKER("stream=1") "record e stream=1\nawait e stream=2\n" THINKER("stream=2"), 2},
        {MEMORY "record e stream=1\n" THINKER("stream=1") "await e stream=2\n" THINKER("stream=2"),
         1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        ck_assert_int_eq(kernel_ns(cases[i].trace, "ideal", NULL), one * cases[i].kernels_in_a_row);
}

static char *thinking_grid(const char *options, int ctas, const char *body)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, MEMORY "kernel k grid=%d,1,1 %s\n", ctas, options);
    for (int cta = 0; cta < ctas; cta++)
        g_string_append_printf(text, "cta %d\nwarp 0\n%s", cta, body);
    return g_string_free(text, FALSE);
}

START_TEST(occupancy_sets_the_number_of_waves)
{
    const struct {
        const char *options, *set;
        int waves; /* of 32 CTAs on GPUs of 4 SMs */
    } cases[] = {
        {"block=32,1,1", NULL, 1},
        {"block=1024,1,1", NULL, 4},
        {"block=1024,1,1", "run.gpus=2", 2},
        {"block=256,1,1 regs=64", NULL, 2},
        {"block=32,1,1 smem=200000", NULL, 8},
        {"block=32,1,1", "gpu.ctas_per_sm=3", 3},
        {"block=32,1,1 smem=900000", NULL, 8},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *trace = thinking_grid(cases[i].options, 32, "compute 700\n");
        g_autoptr(json_t) result = RUN(.trace = trace, .policy = "ideal", .set = cases[i].set);
        assert_result(result, "kernel_time_ns", LAUNCH + 700 * cases[i].waves);
        ck_assert(has_warning(result, "too large for an SM") == (i == G_N_ELEMENTS(cases) - 1));
    }
}

START_TEST(barriers_wait_for_the_slowest)
{
    g_autoptr(json_t) result =
        RUN(.trace = MEMORY "kernel k grid=1,1,1 block=96,1,1\ncta 0\nwarp 0\ncompute 900\nbar\n"
                            "warp 1\nbar\ncompute 400\nwarp 2\ncompute 100\n",
            .policy = "ideal");
    assert_result(result, "kernel_time_ns", LAUNCH + 900 + 400);
    assert_result(result, "stalls.barrier_ns", 900);
}

START_TEST(a_grid_barrier_lets_waiting_ctas_start)
{
    const char *body = "compute 700\nbar\ngridbar\nbar\ncompute 200\n";
    g_autofree char *fitting = thinking_grid("block=1024,1,1", 8, body);
    g_autofree char *too_many = thinking_grid("block=1024,1,1", 16, body);
    ck_assert_int_eq(kernel_ns(fitting, "ideal", NULL), LAUNCH + 700 + 500 + 200);
    g_autoptr(json_t) result = RUN(.trace = too_many, .policy = "ideal");
    assert_result(result, "kernel_time_ns", LAUNCH + 2 * 700 + 500 + 2 * 200);
    ck_assert(has_warning(result, "took turns"));
}

START_TEST(pacing_gives_the_native_time_and_scales_it)
{
    g_autofree char *trace =
        thinking_grid("block=32,1,1 native_ns=9000", 16, "r 0 0x200000:128\nbar\nbar\n");
    g_autofree char *slower =
        g_strconcat("umtrace 1\nmeta sms=4 clock_mhz=2000", strchr(trace, '\n'), NULL);
    ck_assert_int_eq(kernel_ns(trace, "ideal", NULL), 9000);
    ck_assert_int_eq(kernel_ns(trace, "ideal", "run.gpus=2"), LAUNCH + 8000 / 2);
    ck_assert_int_eq(kernel_ns(slower, "ideal", "gpu.clock=1GHz"), LAUNCH + 8000 * 2);
    ck_assert_int_lt(kernel_ns(trace, "ideal", "trace.pacing=off"), 2000);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, one_miss);
    tcase_add_test(tests, caches_shorten_later_loads);
    tcase_add_test(tests, the_walk_cache_spares_upper_levels);
    tcase_add_test(tests, loads_overlap_up_to_the_limit);
    tcase_add_test(tests, one_fault);
    tcase_add_test(tests, one_remote_load);
    tcase_add_test(tests, one_saturated_link);
    tcase_add_test(tests, two_gpus_share_a_switch);
    tcase_add_test(tests, a_load_follows_the_store_before_it);
    tcase_add_test(tests, an_explicit_prefetch_runs_at_the_link_rate);
    tcase_add_test(tests, streams_overlap_unless_ordered);
    tcase_add_test(tests, occupancy_sets_the_number_of_waves);
    tcase_add_test(tests, barriers_wait_for_the_slowest);
    tcase_add_test(tests, a_grid_barrier_lets_waiting_ctas_start);
    tcase_add_test(tests, pacing_gives_the_native_time_and_scales_it);
}
