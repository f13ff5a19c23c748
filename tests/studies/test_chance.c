/* The studies on a run whose time is mostly luck: few frames, and a stencil that thrashes. */
#include "tests/support/command.h"
#include "tests/support/replays.h"

#define CHAOTIC "gen:stencil2d,bytes=8MiB --oversub 1.5"

static void write_result(const char *name, int64_t least_ns, int64_t median_ns, int64_t most_ns)
{
    g_autofree char *text = g_strdup_printf("{\"schema\": 1, \"job_time_ns\": %" PRId64
                                            ", \"spread\": {\"least\": {\"job_time_ns\": %" PRId64
                                            "}, \"most\": {\"job_time_ns\": %" PRId64 "}}}",
                                            median_ns, least_ns, most_ns);
    g_free(scratch_write(name, text));
}

START_TEST(compare_fails_only_outside_the_spread)
{
    write_result("base.json", 90, 100, 130);
    write_result("near.json", 125, 150, 160);
    write_result("far.json", 131, 150, 160);
    g_auto(Outcome) near = shell("umsim compare base.json near.json");
    assert_status(near, 0);
    assert_contains(near.out, "only within their spread over seeds: 1.");
    g_auto(Outcome) far = shell("umsim compare base.json far.json");
    assert_status(far, 1);
    assert_contains(far.out, "100 (90 to 130)");
}

/* The baseline takes 100 or 200, and the other 50 or 80. */
START_TEST(a_seed_axis_gives_speed_ups_an_interval)
{
    g_free(scratch_write("seeds.csv",
                         "policy,seed,status,run,job_time_ns\nnvidia-uvm,1,ok,a,100\nnvidia-uvm,2,"
                         "ok,b,200\nother,1,ok,c,50\nother,2,ok,d,80\n"));
    g_autofree char *table = shell_output("umsim compare seeds.csv");
    assert_contains(table, "2.24 (1.25 to 4.00 over seeds)");
}

/* These costs differ by about 1%, and none is lower than the start. */
START_TEST(tune_keeps_the_start_when_its_winner_was_luck)
{
    g_autoptr(json_t) outcome =
        shell_json("umsim tune " CHAOTIC " --set run.seed=3 --set cost.replay=1.76us --param "
                   "cost.replay=1.77us,1.78us,1.79us,1.80us --budget 5 --json -");
    ck_assert(json_is_false(json_at(outcome, "confirmation.holds")));
    ck_assert_str_eq(json_text_at(outcome, "parameters.0.best"), "1.76us");
    ck_assert_double_eq(json_number_at(outcome, "speedup"), 1);
}

/* 64 blocks of memory, of which the hints leave two free. */
START_TEST(advice_survives_a_little_less_memory)
{
#define SCAN "gen:scan,bytes=192MiB,passes=6 --system v100-pcie"
    g_autoptr(json_t) advice =
        shell_json("umsim advise " SCAN " --set gpu.memory=128MiB --hints-out h --json -");
    ck_assert(json_is_true(json_at(advice, "confirmation.holds")));
    g_autoptr(json_t) tighter =
        shell_json("umsim run " SCAN " --set gpu.memory=126MiB --hints h --json -");
    ck_assert_int_gt(number_in(tighter, "gpus.0.peak_used_bytes"), 100 * MIB);
    assert_result(tighter, "evictions.count", 0);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, compare_fails_only_outside_the_spread);
    tcase_add_test(tests, a_seed_axis_gives_speed_ups_an_interval);
    tcase_add_test(tests, tune_keeps_the_start_when_its_winner_was_luck);
    tcase_add_test(tests, advice_survives_a_little_less_memory);
}
