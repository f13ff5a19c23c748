/* Resources for which accesses, copies and driver threads take turns, by hand on round.ini. */
#include "tests/support/replays.h"
#include "tests/support/scripts.h"

#define KEEP "trace.device_memory=keep "
#define LOCAL "umtrace 1\nalloc 0x200000 0x200000 kind=device gpu=0\n"
#define PINNED "umtrace 1\nalloc 0x200000 0x200000 kind=pinned\n"
#define ON_PEER "umtrace 1\nalloc 0x200000 0x200000 kind=device gpu=3\n"

/* How much longer a figure is with the second settings than with the first. */
static int64_t growth_ns(const char *trace, const char *figure, const char *set, const char *dearer)
{
    g_autoptr(json_t) base = RUN(trace, .set = set), changed = RUN(trace, .set = dearer);
    return number_in(changed, figure) - number_in(base, figure);
}

START_TEST(atomics_on_one_word_take_turns_and_those_on_others_do_not)
{
    const char *one_word = LOCAL ON(0, EIGHT("a 0 0x200000:4:32:0\n") "wait\n");
    const char *own_words = LOCAL ON(0, "a 0 0x200000:128\nwait\n");
    const char *fast = KEEP "cache.atomic_turn=100ns", *slow = KEEP "cache.atomic_turn=200ns";
    ck_assert_int_eq(growth_ns(one_word, "kernel_time_ns", fast, slow) / 1000, 8 * 32 * 100 / 1000);
    ck_assert_int_le(growth_ns(own_words, "kernel_time_ns", fast, slow), 2 * 100);
}

START_TEST(atomics_in_host_memory_take_the_hosts_turns)
{
    const char *trace = PINNED ON(0, EIGHT("a 0 0x200000:4:32:0\n") "wait\n");
    ck_assert_int_eq(
        growth_ns(trace, "kernel_time_ns", "host.atomic_turn=100ns", "host.atomic_turn=200ns") /
            1000,
        8 * 32 * 100 / 1000);
}

/* 1 MiB takes 1,049 us at 1 GB/s, and 8 us on the link. */
START_TEST(one_sms_remote_stores_have_a_rate_of_their_own)
{
    g_autoptr(json_t) result = RUN(ON_PEER ON(2, "w 0 0x200000:0x100000\n"),
                                   .set = KEEP "run.gpus=4 gpu.sm_store_bandwidth=1GB/s");
    ck_assert_double_eq_tol(json_number_at(result, "kernel_time_ns"), 1048576, 5000);
}

/* 2 MiB at half of 16 GB/s. A kernel's loads would not feel the copy's efficiency. */
START_TEST(a_copy_between_fixed_memories_runs_on_a_copy_engine)
{
    const char *trace = PINNED "alloc 0x400000 0x200000 kind=device gpu=2\n" ON(
        2, "compute 1\n") "copy 0x400000 0x200000 0x200000\nsync\n" ON(2, "compute 1\n");
    ck_assert_int_eq(growth_ns(trace, "job_time_ns", KEEP "run.gpus=4",
                               KEEP "run.gpus=4 link.pcie.copy_read_efficiency=50%"),
                     2 * MIB / 16);
}

START_TEST(pinning_costs_by_the_size_but_only_between_kernels_is_it_part_of_the_job)
{
    const char *between = "umtrace 1\n" ON(0, "compute 1\n") "alloc 0x200000 0x400000 kind=pinned\n"
                                                             "free 0x200000\n" ON(0, "compute 1\n");
    const char *free_of_charge = "cost.pin_per_mib=0us cost.unpin_per_mib=0us";
    const char *dear = "cost.pin_per_mib=100us cost.unpin_per_mib=10us";
    ck_assert_int_eq(growth_ns(between, "job_time_ns", free_of_charge, dear), 4 * 110000);
    ck_assert_int_eq(growth_ns(PINNED ON(0, READ), "job_time_ns", free_of_charge, dear), 0);
    ck_assert_int_eq(growth_ns(PINNED ON(0, READ), "time_ns", free_of_charge, dear), 2 * 100000);
}

/* Two GPUs with links of their own each take 16 pages of a block of their own, at once. Costs that
 * each thread pays alone add once to the time, and those under the CPU's lock twice. */
START_TEST(gpus_take_turns_to_unmap_pages_from_the_cpu)
{
    const char *trace = "umtrace 1\nalloc 0x200000 0x400000\nhost w 0x200000 0x400000\n"
                        "kernel a grid=1,1,1 block=32,1,1 gpu=2 stream=1\ncta 0\nwarp 0\n" READ
                        "kernel b grid=1,1,1 block=32,1,1 gpu=3 stream=2\ncta 0\nwarp 0\n"
                        "r 0 0x400000:128\nwait\n";
    const char *base = "run.gpus=4 cost.cpu_unmap_page=1us cost.fault_page=1us";
    ck_assert_int_gt(growth_ns(trace, "job_time_ns", base,
                               "run.gpus=4 cost.cpu_unmap_page=2us cost.fault_page=1us"),
                     2 * 15 * 1000);
    ck_assert_int_eq(growth_ns(trace, "job_time_ns", base,
                               "run.gpus=4 cost.cpu_unmap_page=1us cost.fault_page=2us"),
                     16 * 1000);
}

START_TEST(each_further_run_of_pages_costs_another_unmapping)
{
    const char *cheap = "policy.prefetch=none faults.lock=off";
    const char *dear = "policy.prefetch=none faults.lock=off cost.cpu_unmap_run=10us";
    ck_assert_int_eq(
        growth_ns(ARRAY ON(0, "r 0 0x200000:4:4:8192\nwait\n"), "job_time_ns", cheap, dear),
        3 * 10000);
    ck_assert_int_eq(
        growth_ns(ARRAY ON(0, "r 0 0x200000:4:4:4096\nwait\n"), "job_time_ns", cheap, dear), 0);
}

/* Eight pages of malloc memory are read in turn, twice. Four entries keep none of them. */
START_TEST(the_hosts_translations_are_repeated_once_they_do_not_fit)
{
    const char *text =
        "umtrace 1\nalloc 0x200000 0x200000 kind=system\nhost w 0x200000 0x200000\n" ON(
            0, TWICE("r 0 0x200000:4:8:65536\nwait\n"));
    const char *common = "cache.l1_size=0B tlb.ats_walkers=1 tlb.ats_latency=10us tlb.ats_entries=";
    g_autofree char *many = g_strconcat(common, "64", NULL), *few = g_strconcat(common, "4", NULL);
    g_autoptr(json_t) kept = RUN(text, "gh200", .set = many), lost = RUN(text, "gh200", .set = few);
    ck_assert_double_eq_tol(json_number_at(lost, "kernel_time_ns") -
                                json_number_at(kept, "kernel_time_ns"),
                            8 * 10000, 1000);
}

START_TEST(a_load_from_host_memory_may_fetch_a_pair_of_sectors)
{
    const char *trace = PINNED ON(0, "r 0 0x200000:4\nwait\nr 0 0x200020:4\nwait\n");
    /* The second load hits L1, and so saves two hops each way and the host's latency. */
    ck_assert_int_ge(growth_ns(trace, "kernel_time_ns", "host.fetch_64b=on", "host.fetch_64b=off"),
                     4 * 100 + 200 - 20);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, atomics_on_one_word_take_turns_and_those_on_others_do_not);
    tcase_add_test(tests, atomics_in_host_memory_take_the_hosts_turns);
    tcase_add_test(tests, one_sms_remote_stores_have_a_rate_of_their_own);
    tcase_add_test(tests, a_copy_between_fixed_memories_runs_on_a_copy_engine);
    tcase_add_test(tests, pinning_costs_by_the_size_but_only_between_kernels_is_it_part_of_the_job);
    tcase_add_test(tests, gpus_take_turns_to_unmap_pages_from_the_cpu);
    tcase_add_test(tests, each_further_run_of_pages_costs_another_unmapping);
    tcase_add_test(tests, the_hosts_translations_are_repeated_once_they_do_not_fit);
    tcase_add_test(tests, a_load_from_host_memory_may_fetch_a_pair_of_sectors);
}
