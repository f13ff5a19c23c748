/* Whose faults and bytes they were, and in which window. */
#include "tests/support/replays.h"
#include "tests/support/scripts.h"

START_TEST(the_faults_of_a_large_page_count_once)
{
    static const int64_t sizes[] = {4096, 65536, 2097152};
    g_autofree char *set = g_strdup_printf("gpu.page_size=%" PRId64, sizes[_i]);
    g_autoptr(json_t) result =
        RUN("gen:strided,bytes=16MiB,stride=4KiB", .policy = "on-touch", .set = set);
    assert_result(result, "faults.gpu", 16 * MIB / sizes[_i]);
}

#define IN_STREAM(stream, ops)                                                                     \
    "kernel k grid=1 block=32 gpu=1 stream=" #stream "\ncta 0\nwarp 0\n" ops

/* The three overlap, and the faults of the last two are in one batch and one block. */
START_TEST(kernels_that_overlap_each_have_their_own_faults_and_bytes)
{
    g_autoptr(json_t) result =
        RUN(ARRAY ON(1, READ) IN_STREAM(1, READ PAUSE) IN_STREAM(2, "r 0 0x201000:4:3:4096\n")
                IN_STREAM(3, "r 0 0x210000:4:5:4096\n"),
            .policy = "on-touch");
    assert_result(result, "kernels.1.gpu_faults", 8);
    assert_result(result, "kernels.1.own_faults", 0);
    assert_result(result, "kernels.1.own_copied_bytes", 0);
    assert_result(result, "kernels.2.own_faults", 3);
    assert_result(result, "kernels.2.own_copied_bytes", 3 * 4096);
    assert_result(result, "kernels.3.own_faults", 5);
    assert_result(result, "kernels.3.gpu", 1);
    assert_result(result, "kernels.3.stream", 3);
}

START_TEST(the_job_leaves_out_what_the_cpu_does_before_and_after)
{
    g_autoptr(json_t) with = RUN(.trace = "gen:triad,bytes=1MiB,passes=1,read_back=on"),
                      without = RUN(.trace = "gen:triad,bytes=1MiB,passes=1,read_back=off");
    ck_assert(json_equal(json_at(with, "job"), json_at(without, "job")));
    assert_result(with, "job.faults.cpu", 0);
    assert_result(with, "job.migration.h2d.bytes", 3 * MIB);
    assert_result(with, "job.migration.d2h.bytes", 0);
    assert_result(with, "migration.d2h.bytes", MIB);
    g_autoptr(json_t) between = RUN(.trace = ARRAY ON(0, WRITE) "host r 0x200000 4096\n" ON(0, ""));
    assert_result(between, "job.faults.cpu", 1);
}

/* gpu0 touches 12 pages, and gpu1 three of the same. */
START_TEST(pressure_sizes_each_gpu_from_what_it_touches)
{
    g_autoptr(json_t) result =
        RUN(ARRAY ON(0, "r 0 0x200000:4:12:4096\n") ON(1, "r 0 0x200000:4:3:4096\n"),
            .policy = "on-touch", .set = "gpu.frame_size=auto run.pressure=1.5");
    assert_result(result, "gpus.0.memory_bytes", 8 * 4096);
    assert_result(result, "gpus.1.memory_bytes", 2 * 4096);
    assert_result(result, "gpus.0.evictions", 4);
    assert_result(result, "gpus.1.evictions", 1);
}

/* The profile in UVMSmart's repository shows 2 MiB + 192 KiB moving as 2304 KiB. */
START_TEST(a_managed_size_rounds_up_as_cudas_does)
{
    g_autoptr(json_t) result =
        RUN(.trace = "umtrace 1\nalloc 0x200000 0x230000\nhost w 0x200000 0x230000\n" ON(
                0, "r 0 0x200000:4:560:4096\n"));
    assert_result(result, "migration.h2d.bytes", 2304 * KIB);
    assert_result(result, "allocations.0.migration.h2d.bytes", 2304 * KIB);
    assert_result(result, "allocations.0.bytes", 0x230000);
}

START_TEST(several_seeds_give_the_median_run_and_their_spread)
{
    int64_t times[3];
    const char *trace = "gen:stencil2d,bytes=4MiB,passes=1";
    for (int i = 0; i < 3; i++) {
        g_autofree char *set = g_strdup_printf("run.oversub=1.5 run.seed=%d", 7 + i);
        g_autoptr(json_t) one = RUN(trace, "dgx-h100", .set = set);
        times[i] = number_in(one, "job_time_ns");
    }
    int64_t least = MIN(times[0], MIN(times[1], times[2])),
            most = MAX(times[0], MAX(times[1], times[2]));
    g_autoptr(json_t) all = RUN(trace, "dgx-h100", .set = "run.oversub=1.5 run.seed=7 run.seeds=3");
    ck_assert_int_lt(least, most);
    assert_result(all, "spread.seeds", 3);
    assert_result(all, "spread.least_ns", least);
    assert_result(all, "spread.most_ns", most);
    assert_result(all, "spread.median_ns", times[0] + times[1] + times[2] - least - most);
    assert_result(all, "job_time_ns", number_in(all, "spread.median_ns"));
}

/* Each computes for 200 us, and two fit at once. */
START_TEST(a_gpu_runs_only_so_many_grids_at_once)
{
    g_autoptr(json_t) result =
        RUN("umtrace 1\n" IN_STREAM(1, PAUSE) IN_STREAM(2, PAUSE) IN_STREAM(3, PAUSE),
            .set = "gpu.resident_grids=2");
    assert_result(result, "kernels.1.start_ns", 0);
    assert_result(result, "kernels.2.start_ns", 201000);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_faults_of_a_large_page_count_once, 0, 3);
    tcase_add_test(tests, kernels_that_overlap_each_have_their_own_faults_and_bytes);
    tcase_add_test(tests, the_job_leaves_out_what_the_cpu_does_before_and_after);
    tcase_add_test(tests, pressure_sizes_each_gpu_from_what_it_touches);
    tcase_add_test(tests, a_managed_size_rounds_up_as_cudas_does);
    tcase_add_test(tests, several_seeds_give_the_median_run_and_their_spread);
    tcase_add_test(tests, a_gpu_runs_only_so_many_grids_at_once);
}
