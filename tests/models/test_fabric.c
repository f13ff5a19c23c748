/* What an access or a copy costs between two processors, by hand on round.ini. */
#include "tests/support/replays.h"
#include "tests/support/scripts.h"

/* The array lies on gpu0, and gpu1 has it mapped. */
#define ON_A_PEER ARRAY ON(0, ALL_PAGES) ON(1, ALL_PAGES)

static int64_t growth(Scenario scenario, const char *path, const char *more)
{
    g_autoptr(json_t) before = run_scenario(&scenario);
    g_autofree char *both = g_strjoin(" ", scenario.set ? scenario.set : "", more, NULL);
    scenario.set = both;
    g_autoptr(json_t) after = run_scenario(&scenario);
    return number_in(after, path) - number_in(before, path);
}

START_TEST(a_kernel_ends_when_a_round_trip_has_confirmed_its_stores)
{
    Scenario store = {ARRAY ON(2, WRITE), .policy = "zero-copy"};
    ck_assert_int_eq(growth(store, "kernel_time_ns", "link.pcie.latency=1100ns"), 2 * 1000);
}

/* The last kernel reads 64 new lines, which take 128 ns each from the home's slow memory. */
START_TEST(a_remote_load_waits_for_the_homes_memory)
{
    g_autoptr(json_t) result =
        RUN(ON_A_PEER ON(1, "r 0 0x200400:128:64:4096\n"), .policy = "first-touch",
            .set = PEERS "gpu.memory_bandwidth=1GB/s");
    ck_assert_int_ge(number_in(result, "kernels.2.time_ns"), 64 * 128);
}

START_TEST(a_copy_is_no_faster_than_the_memory_that_it_reads)
{
    g_autoptr(json_t) result = RUN(ARRAY "prefetch 0x200000 0x200000 gpu0\n" ON(0, ""),
                                   .set = "host.memory_bandwidth=1GB/s");
    ck_assert_int_ge(number_in(result, "migration.h2d.time_ns"), UMSIM_BLOCK_BYTES);
}

/* The second warp hits the line in L1 while it is still on its way, and only then computes. */
START_TEST(a_load_that_hits_a_line_in_flight_waits_for_it)
{
    Scenario two_warps = {ARRAY "kernel k grid=1 block=64 gpu=2\ncta 0\nwarp 0\n" READ
                                "warp 1\n" READ PAUSE,
                          .policy = "zero-copy"};
    ck_assert_int_eq(growth(two_warps, "kernel_time_ns", "link.pcie.latency=1100ns"), 2 * 1000);
}

static void skip_home_l2(UmsimContext *context G_GNUC_UNUSED, UmsimRequest *request)
{
    request->skips_home_l2 = true;
}

START_TEST(a_load_that_skips_the_homes_l2_reads_its_memory_every_time)
{
    UmsimPolicy skipper = {UMSIM_POLICY_HEADER, .name = "skipper", .summary = "",
                           .cache = skip_home_l2};
    Scenario thrice = {
        ON_A_PEER ON(1, "r 0 0x200400:128\nwait\n" TWICE("r 0 0x200400:128\nwait\n")),
        .policy = "first-touch", .set = PEERS NO_L1, .plugin = &skipper};
    ck_assert_int_eq(growth(thrice, "gpus.0.memory_traffic_bytes", "policy.remote_cache=skipper"),
                     2 * 128);
}

static void send_16_megabytes(UmsimContext *context, UmsimRequest *request)
{
    if (request->kind == UMSIM_STORE)
        umsim_send_copy(context, request->requester, UMSIM_CPU, 16000000);
}

START_TEST(a_kernel_waits_for_what_its_policies_have_sent)
{
    UmsimPolicy sender = {UMSIM_POLICY_HEADER, .name = "sender", .summary = "",
                          .send = send_16_megabytes};
    g_autoptr(json_t) result =
        RUN(ARRAY ON(2, READ) ON(2, "w 0 0x200000:128\n"), .policy = "zero-copy",
            .set = "policy.link=sender link.pcie.bandwidth=16GB/s", .plugin = &sender);
    ck_assert_int_ge(number_in(result, "kernels.1.time_ns"), 1000000);
}

START_TEST(striped_lines_take_turns_among_the_gpus)
{
    g_autoptr(json_t) result =
        RUN(ARRAY ON(0, "r 0 0x200080:384\n"), .policy = "interleave-lines", .set = PEERS);
    ck_assert_int_eq(remote_bytes(result, "gpu1", "gpu0"), 128);
    ck_assert_int_eq(remote_bytes(result, "gpu2", "gpu0"), 128);
    ck_assert_int_eq(remote_bytes(result, "gpu3", "gpu0"), 128);
}

/* A fourth GPU walks for the page that moves, but at the same time as the third. */
START_TEST(every_gpu_walks_to_invalidate_and_all_at_once)
{
    Scenario moving = {ARRAY ON(0, WRITE) ON(1, WRITE), .policy = "on-touch",
                       .set = PEERS "run.gpus=3 tlb.invalidation_walks=on"};
    ck_assert_int_eq(growth(moving, "tlb.walks", "run.gpus=4"), 1);
    ck_assert_int_eq(growth(moving, "driver.unmap_ns", "run.gpus=4"), 0);
}

/* gpu1's only frame is full, and nothing is evicted. */
START_TEST(a_page_that_finds_no_room_stays_on_the_peer_that_has_it)
{
    g_autoptr(json_t) result = RUN(
        "umtrace 1\nalloc 0x200000 0x400000\n" ON(0, WRITE) ON(1, "w 0 0x400000:128\n") ON(1, READ),
        .policy = "on-touch",
        .set = PEERS "gpu.frame_size=2MiB gpu.memory=2MiB policy.eviction=none");
    ck_assert_int_eq(remote_bytes(result, "gpu0", "gpu1"), 128);
    assert_result(result, "moved.bytes", 0);
}

/* gpu2 cannot map gpu0's memory, so a copy from there would be staged through the host. */
START_TEST(a_copy_comes_from_the_host_before_a_peer_out_of_reach)
{
    g_autoptr(json_t) result =
        RUN(ARRAY "advise 0x200000 0x200000 read-mostly\n" ON(0, READ) ON(1, READ) ON(2, READ),
            .set = "policy.prefetch=none");
    ck_assert_int_eq(copied_bytes(result, "cpu", "gpu2"), 4096);
    assert_result(result, "migration.d2h.bytes", 0);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_kernel_ends_when_a_round_trip_has_confirmed_its_stores);
    tcase_add_test(tests, a_remote_load_waits_for_the_homes_memory);
    tcase_add_test(tests, a_copy_is_no_faster_than_the_memory_that_it_reads);
    tcase_add_test(tests, a_load_that_hits_a_line_in_flight_waits_for_it);
    tcase_add_test(tests, a_load_that_skips_the_homes_l2_reads_its_memory_every_time);
    tcase_add_test(tests, a_kernel_waits_for_what_its_policies_have_sent);
    tcase_add_test(tests, striped_lines_take_turns_among_the_gpus);
    tcase_add_test(tests, every_gpu_walks_to_invalidate_and_all_at_once);
    tcase_add_test(tests, a_page_that_finds_no_room_stays_on_the_peer_that_has_it);
    tcase_add_test(tests, a_copy_comes_from_the_host_before_a_peer_out_of_reach);
}
