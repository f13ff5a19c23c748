/* The mechanisms that hardware measurements called for, on round numbers. */
#include "models/driver/state/holds.h"
#include "tests/support/replays.h"

#define BLOCKS "umtrace 1\nalloc 0x200000 0x800000 name=x\nhost w 0x200000 0x800000\n"
#define WARP_ON(gpu) "kernel k grid=1,1,1 block=32,1,1 gpu=" #gpu "\ncta 0\nwarp 0\n"

static int64_t growth(const char *trace, const char *path, const char *set, const char *more)
{
    g_autofree char *both = g_strjoin(" ", set, more, NULL);
    g_autoptr(json_t) before = RUN(.trace = trace, .set = set);
    g_autoptr(json_t) after = RUN(.trace = trace, .set = both);
    return number_in(after, path) - number_in(before, path);
}

START_TEST(every_line_reports_its_page_up_to_a_limit)
{
    const char *five_lines = BLOCKS WARP_ON(0) "r 0 0x200000:32:5:256\n";
    g_autoptr(json_t) all = RUN(.trace = five_lines, .set = "faults.per_page=16");
    assert_result(all, "faults.fetched", 5);
    assert_result(all, "faults.duplicates", 4);
    assert_result(all, "faults.gpu", 1);
    g_autoptr(json_t) limited = RUN(.trace = five_lines, .set = "faults.per_page=3");
    assert_result(limited, "faults.fetched", 3);
    g_autoptr(json_t) wide =
        RUN(.trace = BLOCKS WARP_ON(0) "r 0 0x200000:512\n", .set = "faults.per_page=16");
    assert_result(wide, "faults.fetched", 4);
}

START_TEST(a_fault_during_the_replay_needs_no_wake)
{
    const char *chase = BLOCKS WARP_ON(0) "r 0 0x200000:32\nwait\nr 0 0x400000:32\nwait\n"
                                          "r 0 0x600000:32\n";
    ck_assert_int_eq(growth(chase, "kernel_time_ns", "cost.wake=5us", "cost.wake=15us"), 30000);
    ck_assert_int_eq(growth(chase, "kernel_time_ns", "cost.replay_wait=2us", "cost.wake=15us"),
                     10000);
}

/* The faulting page and the rest of its 64 KiB are two commands, of 1 us each in round.ini. */
START_TEST(later_copy_commands_are_pipelined)
{
    ck_assert_int_eq(growth(BLOCKS WARP_ON(0) "r 0 0x200000:32\n", "migration.h2d.time_ns",
                            "copy.setup=1us", "copy.command_gap=200ns"),
                     -800);
}

START_TEST(host_pages_are_prepared_for_each_leg_of_a_copy)
{
    const char *trace = BLOCKS "prefetch 0x200000 0x10000 gpu2\nprefetch 0x200000 0x10000 gpu3\n";
    ck_assert_int_eq(growth(trace, "time_ns", "driver.peer_copies=on", "cost.copy_page=1us"),
                     16000);
    ck_assert_int_eq(growth(trace, "time_ns", "driver.peer_copies=off", "cost.copy_page=1us"),
                     48000);
}

/* Only the second prefetch takes mappings from a GPU, in four blocks. */
START_TEST(a_request_flushes_once_however_many_blocks_it_unmaps)
{
    const char *trace = BLOCKS "prefetch 0x200000 0x800000 gpu0\nprefetch 0x200000 0x800000 cpu\n";
    ck_assert_int_eq(growth(trace, "time_ns", "cost.gpu_flush=0ns", "cost.gpu_flush=1ms"), 1000000);
}

/* Four blocks at 1 ms each, whether or not two streams ask for them. */
START_TEST(prefetches_to_one_gpu_share_a_thread)
{
    const char *trace =
        "umtrace 1\nalloc 0x200000 0x800000\nprefetch 0x200000 0x400000 gpu0 stream=1\n"
        "prefetch 0x600000 0x400000 gpu0 stream=2\n";
    ck_assert_int_eq(growth(trace, "time_ns", "cost.block=1ms", "cost.block=2ms"), 4000000);
}

/* The second read raises the notification, and the third comes before the driver has woken. */
START_TEST(a_counter_moves_what_was_touched_until_its_service)
{
    g_autoptr(json_t) result =
        RUN(.trace = BLOCKS "advise 0x200000 0x800000 accessed-by gpu0\n" WARP_ON(
                0) "r 0 0x200000:32\nr 1 0x200080:32\nwait\nr 2 0x300000:32\nsync\nidle 100000\n",
            .set = "access_counters.enabled=on access_counters.threshold=2 policy.prefetch=none");
    assert_result(result, "faults.counter_notifications", 1);
    assert_result(result, "migration.h2d.bytes", 128 * KIB);
}

START_TEST(old_drivers_leave_system_memory_in_place)
{
    const char *trace = "gen:scan,bytes=8MiB,memory=system,passes=3";
    g_autoptr(json_t) old = RUN(.trace = trace, .system = "ac922");
    assert_result(old, "migration.h2d.bytes", 0);
    g_autoptr(json_t) recent =
        RUN(.trace = trace, .system = "ac922", .set = "driver.counters_move_system_memory=on");
    ck_assert_int_gt(number_in(recent, "migration.h2d.bytes"), 0);
}

/* A 32nd of 300 MiB rounds down to 8 MiB. The allocation has 6 MiB of the first such span and 2 MiB
 * of the second. At 16 GB/s, 6 MiB take 393 us. */
START_TEST(amd_svm_moves_a_whole_range_before_the_replay)
{
    g_autoptr(json_t) first = RUN(.trace = BLOCKS WARP_ON(0) "r 0 0x400000:32\n",
                                  .policy = "amd-svm", .set = "gpu.memory=300MiB");
    assert_result(first, "migration.h2d.bytes", 6 * MIB);
    ck_assert_int_gt(number_in(first, "kernel_time_ns"), 393000);
    g_autoptr(json_t) second = RUN(.trace = BLOCKS WARP_ON(0) "r 0 0x800000:32\n",
                                   .policy = "amd-svm", .set = "gpu.memory=300MiB");
    assert_result(second, "migration.h2d.bytes", 2 * MIB);
}

START_TEST(amd_svm_moves_between_gpus_through_the_host_and_back_to_the_cpu_whole)
{
    g_autoptr(json_t) result = RUN(.trace = BLOCKS WARP_ON(2) "r 0 0x400000:32\nsync\n" WARP_ON(
                                       3) "r 0 0x400000:32\nhost r 0x200000 1\n",
                                   .policy = "amd-svm", .set = "gpu.memory=300MiB");
    assert_result(result, "migration.p2p.bytes", 0);
    assert_result(result, "migration.h2d.bytes", 12 * MIB);
    assert_result(result, "migration.d2h.bytes", 12 * MIB);
}

/* Ranges of 8 MiB in 16 MiB: the third pushes out the first, all of it. */
START_TEST(amd_svm_evicts_the_range_faulted_longest_ago)
{
    g_autoptr(json_t) result =
        RUN(.trace = "umtrace 1\nalloc 0x800000 0x1800000\nhost w 0x800000 0x1800000\n" WARP_ON(
                0) "r 0 0x800000:32\nwait\nr 0 0x1000000:32\nwait\nr 0 0x1800000:32\nwait\n"
                   "r 0 0x1600000:32\n",
            .policy = "amd-svm", .set = "gpu.memory=16MiB amd-range.ranges_per_gpu=2");
    assert_result(result, "faults.gpu", 3);
    assert_result(result, "evictions.bytes", 8 * MIB);
}

/* The second warp faults at 10 us, while the first one's batch is being serviced. After a batch
 * that was mostly duplicates, the flush discards that entry too, and the replay raises it again. */
START_TEST(a_batch_of_duplicates_flushes_the_faults_that_came_since)
{
    const char *trace = BLOCKS "kernel k grid=1,1,1 block=64,1,1\ncta 0\nwarp 0\n"
                               "r 0 0x200000:512\nwarp 1\ncompute 9000\nr 0 0x400000:4\n";
    g_autoptr(json_t) duplicates = RUN(.trace = trace, .set = "faults.per_page=4");
    assert_result(duplicates, "faults.flushed", 1);
    assert_result(duplicates, "faults.fetched", 4 + 1);
    g_autoptr(json_t) distinct = RUN(.trace = trace, .set = "faults.per_page=1");
    assert_result(distinct, "faults.flushed", 0);
    assert_result(distinct, "faults.fetched", 1 + 2);
}

/* The link is full duplex, but the GPU has one frame, so the second block must wait for the first
 * to leave it. Each takes 131 us at 16 GB/s. */
START_TEST(a_frame_is_refilled_only_after_its_eviction_is_copied_out)
{
    const char *trace = BLOCKS "prefetch 0x200000 0x200000 gpu2\nmark full\n"
                               "prefetch 0x400000 0x200000 gpu2\nmark replaced\n";
    g_autoptr(json_t) result = RUN(.trace = trace, .set = "gpu.memory=2MiB");
    int64_t replacing_ns =
        number_in(result, "marks.1.time_ns") - number_in(result, "marks.0.time_ns");
    ck_assert_int_gt(replacing_ns, 2 * 131072);
    ck_assert_int_lt(replacing_ns, 2 * 131072 + 25000);
}

START_TEST(a_cpu_thread_keeps_its_holds_when_another_lets_go)
{
    UmsimBlock *block = block_new(0, 0, 2, (Region){.end_page = UMSIM_MOST_PAGES});
    Holds holds = {0};
    HoldList first = hold_list_new(), second = hold_list_new();
    holds_add(&holds, &first, UMSIM_CPU, block, umsim_pages_range(0, 2));
    holds_add(&holds, &second, UMSIM_CPU, block, umsim_pages_range(1, 4));
    holds_release(&holds, &first, UMSIM_CPU);
    UmsimPages barred = block_held_by_others(block, UMSIM_GPU(0));
    ck_assert_uint_eq(barred.words[0], 0xe);
    holds_release(&holds, &second, UMSIM_CPU);
    ck_assert(!umsim_pages_any(block_held_by_others(block, UMSIM_GPU(0))));
    hold_list_clear(&first);
    hold_list_clear(&second);
    block_free(block);
}

/* One SM has no order of CTAs to draw. Its warp faults on 32 blocks, and a batch takes one fault.
 */
START_TEST(the_seed_decides_the_order_in_which_faults_are_retried)
{
    const char *trace = "umtrace 1\nalloc 0x200000 0x4000000\nhost w 0x200000 0x4000000\n" WARP_ON(
        0) "r 0 0x200000:4:32:0x200000\n";
    g_autoptr(json_t) first = RUN(trace, .set = "gpu.sms=1 driver.batch_size=1 run.seed=1");
    g_autoptr(json_t) second = RUN(trace, .set = "gpu.sms=1 driver.batch_size=1 run.seed=2");
    ck_assert(
        !json_equal(json_at(first, "history.allocations"), json_at(second, "history.allocations")));
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_seed_decides_the_order_in_which_faults_are_retried);
    tcase_add_test(tests, a_cpu_thread_keeps_its_holds_when_another_lets_go);
    tcase_add_test(tests, a_batch_of_duplicates_flushes_the_faults_that_came_since);
    tcase_add_test(tests, a_frame_is_refilled_only_after_its_eviction_is_copied_out);
    tcase_add_test(tests, every_line_reports_its_page_up_to_a_limit);
    tcase_add_test(tests, a_fault_during_the_replay_needs_no_wake);
    tcase_add_test(tests, later_copy_commands_are_pipelined);
    tcase_add_test(tests, host_pages_are_prepared_for_each_leg_of_a_copy);
    tcase_add_test(tests, a_request_flushes_once_however_many_blocks_it_unmaps);
    tcase_add_test(tests, prefetches_to_one_gpu_share_a_thread);
    tcase_add_test(tests, a_counter_moves_what_was_touched_until_its_service);
    tcase_add_test(tests, old_drivers_leave_system_memory_in_place);
    tcase_add_test(tests, amd_svm_moves_a_whole_range_before_the_replay);
    tcase_add_test(tests, amd_svm_moves_between_gpus_through_the_host_and_back_to_the_cpu_whole);
    tcase_add_test(tests, amd_svm_evicts_the_range_faulted_longest_ago);
}
