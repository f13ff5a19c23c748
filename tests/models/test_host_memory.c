/* Host memory has a size, and each socket a bandwidth of its own. */
#include "tests/support/replays.h"

#define PINNED(address) "alloc " address " 0x400000 kind=pinned\n"
#define READ(gpu, address)                                                                         \
    "kernel k grid=1,1,1 block=32,1,1 gpu=" gpu "\ncta 0\nwarp 0\nr 0 " address ":0x400000\n"

START_TEST(running_out_is_reported_and_freed_memory_is_not_counted)
{
    const char *trace = "umtrace 1\n" PINNED("0x200000") "free 0x200000\n" PINNED(
        "0x200000") "alloc 0x800000 0x800000\nhost w 0x800000 0x200000\n" READ("0", "0x200000");
    g_autoptr(json_t) enough = RUN(.trace = trace, .set = "host.memory=6MiB");
    g_autoptr(json_t) short_of_it = RUN(.trace = trace, .set = "host.memory=5MiB");
    assert_result(enough, "host.peak_used_bytes", 6 * MIB);
    ck_assert(json_is_false(json_at(enough, "host.ran_out")) &&
              !has_warning(enough, "host memory"));
    ck_assert(json_is_true(json_at(short_of_it, "host.ran_out")));
    ck_assert(has_warning(short_of_it, "host memory ran out"));
}

/* 4 MiB take 419 us at 10 GB/s. */
START_TEST(gpus_with_homes_of_their_own_do_not_share_bandwidth)
{
    const char *trace = "umtrace 1\n" PINNED("0x200000") PINNED("0x800000") READ("0", "0x200000")
        READ("1", "0x800000");
    g_autofree char *set = g_strconcat(
        "host.memory_bandwidth=10GB/s topology.host_memory=", _i % 2 ? "cpu0" : "nearest",
        _i / 2 ? " run.fidelity=fast" : "", NULL);
    g_autoptr(json_t) result = RUN(.trace = trace, .system = "gh200-4", .set = set);
    ck_assert_double_eq_tol(json_number_at(result, "job_time_ns") / 1000, _i % 2 ? 839 : 419, 40);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, running_out_is_reported_and_freed_memory_is_not_counted);
    tcase_add_loop_test(tests, gpus_with_homes_of_their_own_do_not_share_bandwidth, 0, 4);
}
