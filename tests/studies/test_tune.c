#include "studies/tune/search.h"
#include "tests/support/studies.h"

#include <math.h>

/* A bowl around (17, 3) that the third dimension does not touch, with a hole at 0. */
static bool cost_of_bowl(void *user G_GNUC_UNUSED, const GPtrArray *trials, guint first,
                         GError **error G_GNUC_UNUSED)
{
    for (guint i = first; i < trials->len; i++) {
        Trial *trial = trials->pdata[i];
        trial->cost = trial->positions[1]
                          ? hypot(trial->positions[0] - 17.0, trial->positions[1] - 3.0)
                          : (double)INFINITY;
    }
    return true;
}

START_TEST(the_search_finds_the_bottom_of_a_bowl_and_moves_nothing_idle)
{
    Search search = {3, (unsigned[]){21, 21, 21}, (unsigned[]){5, 10, 8}, 50, NULL, cost_of_bowl};
    guint best = 0;
    g_autoptr(GPtrArray) trials = search_run(&search, &best, NULL);
    ck_assert_uint_eq(trials->len, 50);
    ck_assert_mem_eq(((Trial *)trials->pdata[best])->positions, ((unsigned[]){17, 3, 8}),
                     3 * sizeof(unsigned));
}
END_TEST

/* Flat but for one point, which no move along a single dimension reaches. */
static bool cost_of_needle(void *user G_GNUC_UNUSED, const GPtrArray *trials, guint first,
                           GError **error G_GNUC_UNUSED)
{
    for (guint i = first; i < trials->len; i++) {
        Trial *trial = trials->pdata[i];
        trial->cost = trial->positions[0] != 3 || trial->positions[1] != 4;
    }
    return true;
}

START_TEST(a_small_space_is_exhausted_once)
{
    Search search = {2, (unsigned[]){4, 5}, (unsigned[]){0, 0}, 1000, NULL, cost_of_needle};
    guint best = 0;
    g_autoptr(GPtrArray) trials = search_run(&search, &best, NULL);
    ck_assert_uint_eq(trials->len, 20);
    ck_assert_double_eq(((Trial *)trials->pdata[best])->cost, 0);
}
END_TEST

#define STREAM "gen:triad,bytes=2MiB --system p100-pcie"

/* A stream uses every page, so it gains from a prefetcher that was set never to act. */
START_TEST(the_preset_gives_the_time_that_was_found)
{
    write_file("timid.ini", "[preset]\ninclude = nvidia-uvm\n[nvidia-tree]\nthreshold = 100%\n");
    const char *line =
        "umsim tune tiny.txt " STREAM " --policy timid.ini --param 'nvidia-tree.t*' --budget 13 "
        "--set policy.thrashing=none -o tuned.ini --json -";
    g_autoptr(json_t) outcome = shell_json("%s -j 1", line);
    g_autoptr(json_t) parallel = shell_json("%s -j 3", line);
    ck_assert(json_equal(outcome, parallel));
    ck_assert_double_eq(json_number_at(outcome, "runs"), 12);
    ck_assert_str_eq(json_text_at(outcome, "parameters.0.start"), "1");
    double product = 1;
    for (size_t i = 0; i < 2; i++) {
        const json_t *trace = json_array_get(json_object_get(outcome, "traces"), i);
        product *=
            json_number_at(trace, "baseline_time_ns") / json_number_at(trace, "tuned_time_ns");
    }
    ck_assert_double_gt(product, 1);
    ck_assert_double_eq_tol(json_number_at(outcome, "speedup"), sqrt(product), 1e-6);
    g_autoptr(json_t) result =
        shell_json("rm timid.ini; umsim run " STREAM " --policy tuned.ini --json -");
    ck_assert_double_eq(json_number_at(result, "job_time_ns"),
                        json_number_at(outcome, "traces.1.tuned_time_ns"));
    ck_assert_str_eq(json_text_at(result, "config.policy.thrashing"), "none");
}
END_TEST

START_TEST(failing_values_are_passed_over_within_the_budget)
{
    build_unruly_plugin();
    write_file("order-2", "crash");
    const char *line = "umsim tune tiny.txt --plugin unruly.so --set policy.prefetch=unruly "
                       "--param unruly.number=1..3";
    assert_prints(0, "1 of 4 trials failed", "%s", line);
    assert_output("0\n1\n3\n", "sort simulated; rm simulated");
    assert_output("2\n", "%s --budget 2 > /dev/null; wc -l < simulated", line);
    write_file("order-0", "crash");
    write_file("kept.ini", "as it was");
    assert_prints(3, "tiny.txt: its process was ended", "%s -o kept.ini", line);
    assert_output("as it was", "cat kept.ini");
}
END_TEST

static const struct {
    const char *options, *message;
} refusals[] = {
    {"--param nvidia-tree.treshold", "'nvidia-tree.threshold'?"},
    {"--param nvidia-tree.min_faults=1..99", "out of range"},
    {"--param nvidia-tree.min_faults=9..2", "ascending"},
    {"--param policy.prefetch", "list its values"},
    {"--policy ideal", "no parameters"},
    {"--policy on-touch --param nvidia-tree.threshold", "no effect"},
    {"--budget 1", "at least 2"},
};

START_TEST(bad_requests_are_refused)
{
    assert_prints(2, refusals[_i].message, "umsim tune tiny.txt %s", refusals[_i].options);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, start_afresh, NULL);
    tcase_add_test(tests, the_search_finds_the_bottom_of_a_bowl_and_moves_nothing_idle);
    tcase_add_test(tests, a_small_space_is_exhausted_once);
    tcase_add_test(tests, the_preset_gives_the_time_that_was_found);
    tcase_add_test(tests, failing_values_are_passed_over_within_the_budget);
    tcase_add_loop_test(tests, bad_requests_are_refused, 0, G_N_ELEMENTS(refusals));
}
