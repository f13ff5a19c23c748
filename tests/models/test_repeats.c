/* --skip-repeats, beside the replay of every round. */
#include "tests/support/replays.h"
#include "tests/support/scripts.h"

#include <math.h>

#define SKIP "run.skip_repeats=on "

static void assert_near(const json_t *skipped, const json_t *whole, const char *path, double share)
{
    double got = json_number_at(skipped, path), expected = json_number_at(whole, path);
    ck_assert_msg(fabs(got - expected) <= share * expected, "%s is %.0f, not %.0f", path, got,
                  expected);
}

/* Each round is one launch, which computes for as long as `compute_ns` says, and then `tail`. */
static char *loop_of(unsigned rounds, unsigned (*compute_ns)(unsigned round), const char *tail)
{
    GString *text = g_string_new(ARRAY);
    for (unsigned round = 0; round < rounds; round++)
        g_string_append_printf(
            text, "kernel k grid=1,1,1 block=32,1,1\ncta 0\nwarp 0\n" READ "compute %u\n%s",
            compute_ns(round), tail);
    return g_string_free(text, FALSE);
}

static unsigned constant(unsigned round G_GNUC_UNUSED)
{
    return 50000;
}

static unsigned growing(unsigned round)
{
    return 50000 + 100 * round;
}

static unsigned alternating(unsigned round)
{
    return round % 2 ? 90000 : 10000;
}

static unsigned stepping(unsigned round)
{
    return round < 10 ? 10000 : 100000;
}

static unsigned doubling(unsigned round)
{
    return 1000U << round;
}

/* The launch latency is 1 us, and a load that hits L2 and the TLB takes 100 ns and 1 ns for its
 * line. */
START_TEST(every_result_gives_the_steady_time_of_a_round)
{
    g_autofree char *trace = loop_of(8, constant, "");
    g_autoptr(json_t) result = RUN(.trace = trace);
    assert_result(result, "rounds.count", 8);
    assert_result(result, "rounds.steady_time_ns", 1000 + 100 + 1 + 50000);
    ck_assert_ptr_null(json_at(result, "extrapolated"));
    g_autoptr(json_t) once = RUN(.trace = ARRAY ON(0, READ));
    ck_assert_ptr_null(json_at(once, "rounds"));
}

START_TEST(a_round_is_a_token_and_not_a_layer)
{
    g_autoptr(json_t) tokens = RUN(.trace = "gen:llm-decode,bytes=8MiB,layers=3,prompt=4,passes=5");
    assert_result(tokens, "rounds.count", 5);
    assert_result(tokens, "rounds.launches", 3 * 6);
    g_autoptr(json_t) sweeps = RUN(.trace = "gen:stencil2d,bytes=64KiB,passes=6");
    assert_result(sweeps, "rounds.count", 6);
}

START_TEST(steady_growing_and_alternating_costs_are_extrapolated)
{
    unsigned (*const costs[])(unsigned) = {constant, growing, alternating};
    g_autofree char *trace = loop_of(300, costs[_i], "mark end\n");
    g_autoptr(json_t) whole = RUN(.trace = trace), skipped = RUN(trace, .set = SKIP);
    ck_assert_int_gt(number_in(skipped, "extrapolated.launches"), 260);
    size_t replayed = json_array_size(json_at(skipped, "kernels"));
    assert_result(skipped, "extrapolated.launches", 300 - replayed);
    assert_result(skipped, "accesses.total", 300);
    assert_result(skipped, "allocations.0.accesses.total", 300);
    assert_result(skipped, "allocations.0.bytes", 2 * MIB);
    assert_near(skipped, whole, "job_time_ns", 0.001);
    assert_near(skipped, whole, "kernel_time_ns", 0.001);
    assert_near(skipped, whole, "rounds.steady_time_ns", 0.01);
    const json_t *last = json_array_get(json_at(skipped, "kernels"), replayed - 1);
    assert_result(last, "index", 299);
    assert_near(last, json_at(whole, "kernels.299"), "start_ns", 0.001);
    assert_near(json_array_get(json_at(skipped, "marks"), replayed - 1),
                json_at(whole, "marks.299"), "time_ns", 0.001);
}

START_TEST(a_false_plateau_is_found_and_owned_up_to)
{
    g_autofree char *trace = loop_of(200, stepping, "");
    g_autoptr(json_t) whole = RUN(.trace = trace), skipped = RUN(trace, .set = SKIP);
    assert_near(skipped, whole, "job_time_ns", 0.02);
    int64_t error_ns = llabs(number_in(skipped, "job_time_ns") - number_in(whole, "job_time_ns"));
    ck_assert_int_gt(error_ns, 0);
    ck_assert_int_ge(number_in(skipped, "extrapolated.uncertainty_ns"), error_ns);
}

/* The cache reaches a new page at every fourth token, and the first three after it look steady. */
START_TEST(work_that_comes_every_few_rounds_is_not_lost)
{
    Scenario tokens = {"gen:llm-decode,bytes=6MiB,layers=1,prompt=16,passes=48",
                       .system = "dgx-h100", "first-touch",
                       "run.gpus=4 gpu.sms=16 run.fidelity=fast"};
    g_autoptr(json_t) whole = run_scenario(&tokens);
    tokens.set = SKIP "run.gpus=4 gpu.sms=16 run.fidelity=fast";
    g_autoptr(json_t) skipped = run_scenario(&tokens);
    ck_assert_int_gt(number_in(skipped, "extrapolated.launches"), 0);
    assert_near(skipped, whole, "job_time_ns", 0.04);
}

/* Every fourth round faults on 4 KiB that is new, and reads all that came before. After a gap, one
 * round faults on all that the gap would have, which the gap's price already covers. */
START_TEST(catching_up_is_not_counted_twice)
{
    g_autoptr(GString) trace =
        g_string_new(ARRAY "alloc 0x400000 0x400000\nprefetch 0x400000 0x400000 gpu0\nsync\n");
    for (unsigned round = 0; round < 200; round++) {
        g_string_append(
            trace,
            "kernel k grid=1,1,1 block=32,1,1\ncta 0\nwarp 0\nr 0 0x400000:4:1024:4096\nwait\n");
        for (unsigned page = 0; page < 64; page++)
            g_string_append_printf(trace, "r 0 0x%x:128\nwait\n",
                                   0x200000 + 4096 * MIN(page, (round + 3) / 4));
    }
    Scenario scenario = {trace->str, .policy = "on-touch", .set = NO_L1};
    g_autoptr(json_t) whole = run_scenario(&scenario);
    scenario.set = SKIP NO_L1;
    g_autoptr(json_t) skipped = run_scenario(&scenario);
    ck_assert_int_gt(number_in(skipped, "extrapolated.launches"), 100);
    assert_near(skipped, whole, "faults.gpu", 0.1);
    assert_near(skipped, whole, "kernel_time_ns", 0.05);
}

START_TEST(costs_that_never_settle_are_replayed_in_full)
{
    g_autofree char *trace = loop_of(16, doubling, "");
    g_autoptr(json_t) whole = RUN(.trace = trace), skipped = RUN(trace, .set = SKIP);
    assert_result(skipped, "extrapolated.launches", 0);
    assert_near(skipped, whole, "time_ns", 0);
}

/* The read-back would find the skipped arrays still on the host. */
START_TEST(rounds_that_move_on_to_new_memory_are_not_skipped)
{
    g_autoptr(GString) trace = g_string_new("umtrace 1\nalloc 0x200000 0x2800000\n");
    for (unsigned block = 1; block <= 20; block++)
        g_string_append_printf(trace, ON(0, "w 0 0x%x:128\n"), block << 21);
    g_autoptr(json_t) skipped = RUN(.trace = trace->str, .set = SKIP);
    assert_result(skipped, "extrapolated.launches", 0);
}

START_TEST(paging_and_streams_are_extrapolated_too)
{
    const Scenario cases[] = {
        {"gen:ping-pong,bytes=128KiB,passes=60", .set = ""},
        {"gen:producer-consumer,bytes=128KiB,gpus=2,passes=120", .set = PEERS,
         .policy = "on-touch"},
        {"gen:triad,bytes=128KiB,passes=60", .set = "run.warmup=5", .policy = "zero-copy"}};
    Scenario scenario = cases[_i];
    g_autoptr(json_t) whole = run_scenario(&scenario);
    g_autofree char *settings = g_strconcat(SKIP, scenario.set, NULL);
    scenario.set = settings;
    g_autoptr(json_t) skipped = run_scenario(&scenario);
    ck_assert_int_gt(number_in(skipped, "extrapolated.launches"), 20);
    static const char *const paths[] = {"time_ns",
                                        "moved.bytes",
                                        "faults.gpu",
                                        "job.energy.total_nj",
                                        "gpus.0.ctas",
                                        "links.0.bytes",
                                        "traffic.0.copied_bytes",
                                        "traffic.0.remote_bytes"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        assert_near(skipped, whole, paths[i], 0.05);
}

START_TEST(allocations_made_in_skipped_rounds_are_there_afterwards)
{
    g_autofree char *trace = loop_of(40, constant, "alloc 0x800000 4096\nfree 0x800000\n");
    g_autoptr(json_t) whole = RUN(.trace = trace), skipped = RUN(trace, .set = SKIP);
    ck_assert_int_gt(number_in(skipped, "extrapolated.launches"), 20);
    assert_near(skipped, whole, "trace.allocations", 0);
    assert_near(skipped, whole, "job_time_ns", 0.001);
}

START_TEST(a_policy_that_foresees_accesses_skips_nothing_and_says_so)
{
    g_autofree char *trace = loop_of(20, constant, "");
    g_autoptr(json_t) result = RUN(.trace = trace, .policy = "belady", .set = SKIP);
    assert_result(result, "extrapolated.launches", 0);
    ck_assert(has_warning(result, "no repeats were skipped"));
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_result_gives_the_steady_time_of_a_round);
    tcase_add_test(tests, a_round_is_a_token_and_not_a_layer);
    tcase_add_loop_test(tests, steady_growing_and_alternating_costs_are_extrapolated, 0, 3);
    tcase_add_test(tests, a_false_plateau_is_found_and_owned_up_to);
    tcase_add_test(tests, work_that_comes_every_few_rounds_is_not_lost);
    tcase_add_test(tests, catching_up_is_not_counted_twice);
    tcase_add_test(tests, costs_that_never_settle_are_replayed_in_full);
    tcase_add_test(tests, rounds_that_move_on_to_new_memory_are_not_skipped);
    tcase_add_loop_test(tests, paging_and_streams_are_extrapolated_too, 0, 3);
    tcase_add_test(tests, allocations_made_in_skipped_rounds_are_there_afterwards);
    tcase_add_test(tests, a_policy_that_foresees_accesses_skips_nothing_and_says_so);
}
