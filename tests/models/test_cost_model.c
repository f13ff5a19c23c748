/* The cost model, against times worked out by hand and against replays. */
#include "tests/support/command.h"
#include "tests/support/replays.h"

#include <string.h>

static double predicted_ns(const json_t *analysis, const char *policy)
{
    const json_t *ranking = json_at(analysis, "ranking");
    for (size_t i = 0; i < json_array_size(ranking); i++)
        if (!strcmp(json_text_at(json_array_get(ranking, i), "policy"), policy))
            return json_number_at(json_array_get(ranking, i), "predicted_time_ns");
    return 0;
}

static const struct {
    const char *trace;
    double zero_copy_ns;
} by_hand[] = {
    /* 8192 lines at 8 ns each on PCIe, after a launch latency of 1 us. */
    {"gen:scan,bytes=1MiB", 8192 * 8 + 1000},
    /* 512 loads, one after another: two links each way at 100 ns, and 200 ns in host memory. */
    {"gen:pointer-chase,bytes=64KiB", 512 * (4 * 100 + 200) + 1000},
};

START_TEST(remote_time_is_that_of_the_link_or_of_the_round_trips)
{
    g_autofree char *system = source_path("tests/data/round.ini");
    g_autoptr(json_t) analysis =
        shell_json("umsim analyze %s --system '%s' --json -", by_hand[_i].trace, system);
    ck_assert_double_eq_tol(predicted_ns(analysis, "zero-copy"), by_hand[_i].zero_copy_ns,
                            0.02 * by_hand[_i].zero_copy_ns);
    ck_assert_msg(!(predicted_ns(analysis, "accord") > 0), "this machine has no access counters");
}
END_TEST

static const struct {
    const char *arguments, *best;
} clear_cases[] = {
    {"gen:triad,bytes=4MiB,passes=12", "accord"},
    {"gen:triad,bytes=4MiB,passes=16 --oversub 1.5", "accord"},
    {"gen:transpose,bytes=4MiB", "accord"},
    {"gen:ping-pong,bytes=4MiB,passes=3", "zero-copy"},
    {"gen:triad,bytes=8MiB --gpus 4", "zero-copy"},
};

START_TEST(the_first_choice_is_the_one_that_replays_fastest)
{
    g_autoptr(json_t) analysis = shell_json("umsim analyze %s --json -", clear_cases[_i].arguments);
    ck_assert_str_eq(json_text_at(analysis, "ranking.0.policy"), clear_cases[_i].best);
    g_autoptr(json_t) results =
        shell_json("umsim run %s --policy %s,nvidia-uvm,zero-copy,accord --json -",
                   clear_cases[_i].arguments, clear_cases[_i].best);
    for (size_t i = 1; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        double time_ns = json_number_at(result, "job_time_ns");
        double ratio = predicted_ns(analysis, json_text_at(result, "policy")) / time_ns;
        ck_assert_double_le(json_number_at(results, "0.job_time_ns"), time_ns);
        ck_assert_msg(ratio > 0.4 && ratio < 2.5, "%s is predicted at %.2f of its time",
                      json_text_at(result, "policy"), ratio);
    }
}
END_TEST

START_TEST(the_ranking_is_in_order_names_no_bound_and_reaches_the_report)
{
    g_autofree char *text = shell_output("umsim analyze gen:triad,bytes=64KiB && umsim analyze "
                                         "gen:triad,bytes=64KiB --json a.json && "
                                         "umsim run gen:triad,bytes=64KiB --json r.json && umsim "
                                         "report r.json --analysis a.json -o r.html");
    assert_contains(text, "predicted job time");
    g_autoptr(json_t) analysis = shell_json("cat a.json");
    g_autoptr(json_t) presets = shell_json("umsim list policies --json -");
    g_autofree char *page = shell_output("cat r.html");
    const json_t *ranking = json_at(analysis, "ranking");
    size_t named = 0;
    for (size_t i = 0; i < json_array_size(presets); i++) {
        const json_t *preset = json_array_get(presets, i);
        named += !json_is_true(json_at(preset, "bound")) &&
                 predicted_ns(analysis, json_text_at(preset, "name")) > 0;
    }
    ck_assert_uint_eq(named, 6);
    ck_assert_uint_eq(json_array_size(ranking), named);
    for (size_t i = 1; i < named; i++)
        ck_assert_double_le(json_number_at(json_array_get(ranking, i - 1), "predicted_time_ns"),
                            json_number_at(json_array_get(ranking, i), "predicted_time_ns"));
    g_autofree char *best_ns =
        g_strdup_printf("%" PRId64, number_in(analysis, "ranking.0.predicted_time_ns"));
    assert_contains(page, best_ns);
}
END_TEST

START_TEST(faults_alone_rank_nothing)
{
    g_autoptr(json_t) analysis =
        shell_json("umsim analyze gen:triad,bytes=64KiB --faults --json -");
    ck_assert(json_is_array(json_at(analysis, "ranking")));
    ck_assert_uint_eq(json_array_size(json_at(analysis, "ranking")), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, remote_time_is_that_of_the_link_or_of_the_round_trips, 0,
                        G_N_ELEMENTS(by_hand));
    tcase_add_loop_test(tests, the_first_choice_is_the_one_that_replays_fastest, 0,
                        G_N_ELEMENTS(clear_cases));
    tcase_add_test(tests, the_ranking_is_in_order_names_no_bound_and_reaches_the_report);
    tcase_add_test(tests, faults_alone_rank_nothing);
}
