/* umsim validate: its arithmetic on made-up measurements, and the rules for the built-in ones. */
#include "models/setup/presets.h"
#include "sim/io/json_path.h"
#include "studies/validate/formula.h"
#include "studies/validate/measurement.h"
#include "tests/support/command.h"

/* A prefetch of 1 MiB copies exactly that, so the simulated values are known beforehand. */
#define MOVE "\"gen:transfer,bytes=1MiB,by=prefetch\""
#define BYTES "(marks.end.migration.h2d.bytes - marks.start.migration.h2d.bytes)"
#define HUNDRED_NS "ns," MOVE ",100 * " BYTES " / 1MiB"
#define HEADING "measured,unit,trace,result"
#define VALIDATE "umsim validate --system p100-pcie --measurements m.csv"

static Outcome validate(const char *csv, const char *options)
{
    g_free(scratch_write("m.csv", csv));
    return shell(VALIDATE " %s", options);
}

static json_t *verdict_on(const char *csv, const char *options, int status)
{
    g_autofree char *all = g_strconcat("--json - ", options, NULL);
    g_auto(Outcome) outcome = validate(csv, all);
    assert_status(outcome, status);
    return json_loads(outcome.out, 0, NULL);
}

#define assert_near(json, path, expected)                                                          \
    ck_assert_double_eq_tol(json_number_at(json, path), expected, 1e-9)

START_TEST(formulas_do_arithmetic_on_a_result)
{
    static const struct {
        const char *formula;
        double value;
        const char *refusal;
    } cases[] = {
        {"2 + 3 * (t - 1) / 6 - 1", 4, NULL},
        {"1KiB / k.1.t", 256, NULL},
        {"k.b-c.t + min(k.a.t) * max(k.a.t) + sum(k.a.t)", 4 + 2 * 9 + 11, NULL},
        {"k.a.t", 0, "names 2 numbers"},
        {"k.3.t", 0, "no number 'k.3.t'"},
        {"k", 0, "no number 'k'"},
        {"t / (t - 7)", 0, "divides by zero"},
        {"2*t", 0, "operators need blanks"},
        {"(t", 0, "expected ')'"},
        {"t t", 0, "expected an operator"},
        {"t +", 0, "expected a number or a name at the end"},
        {"mim(k.a.t)", 0, "'min'"},
        {"1e300 * 1e300", 0, "too large"},
    };
    g_autoptr(json_t) result =
        json_pack("{s:i, s:[{s:s, s:i}, {s:s, s:i}, {s:s, s:i}]}", "t", 7, "k", "name", "a", "t", 2,
                  "name", "b-c", "t", 4, "name", "a", "t", 9);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        double value = 0;
        bool good = formula_evaluate(cases[i].formula, result, &value, &error);
        ck_assert_msg(good == !cases[i].refusal, "%s", cases[i].formula);
        if (good)
            ck_assert_double_eq(value, cases[i].value);
        else
            assert_contains(error->message, cases[i].refusal);
    }
}

START_TEST(fitted_and_predicted_rows_are_summed_up_apart)
{
    g_autoptr(json_t) verdict = verdict_on(HEADING ",fitted,kind,limit\n"
                                                   "100," HUNDRED_NS ",no,x,\n"
                                                   "125," HUNDRED_NS ",no,x,\n"
                                                   "80," HUNDRED_NS ",no,y,\n"
                                                   "200," HUNDRED_NS ",yes,y,x2\n"
                                                   "1," HUNDRED_NS ",no,y,none\n"
                                                   "1024,KiB," MOVE "," BYTES ",no,y,0%\n",
                                           "--tolerance 21%", 0);
    assert_near(verdict, "rows.1.simulated", 100);
    assert_near(verdict, "rows.1.error", -0.2);
    ck_assert(json_is_true(json_at(verdict, "rows.3.fitted")));
    assert_near(verdict, "summary.all.times.predicted.rows", 3);
    assert_near(verdict, "summary.all.times.predicted.median_error", 0.2);
    assert_near(verdict, "summary.all.times.predicted.worst_error", 0.25);
    assert_near(verdict, "summary.all.times.fitted.median_error", 0.5);
    assert_near(verdict, "summary.all.counts.predicted.within_limit", 1);
    assert_near(verdict, "summary.by_kind.x.times.predicted.median_error", 0.1);
    assert_near(verdict, "summary.by_system.p100-pcie.times.predicted.p90_error", 0.25);
}

START_TEST(status_is_one_past_a_tolerance)
{
    static const struct {
        const char *csv, *options, *message;
        int status;
    } cases[] = {
        {HEADING "\n125," HUNDRED_NS "\n", "", "20.0%, is past 10%", 1},
        {HEADING "\n125," HUNDRED_NS "\n", "--tolerance 25%", "-20.0%", 0},
        {HEADING "\n200," HUNDRED_NS "\n", "--tolerance 90%", "past the limit of 30%", 1},
        {HEADING ",cause\n200," HUNDRED_NS ",Why\n", "--tolerance 90%", "(1)  Why", 0},
        {HEADING ",cause,band\n200," HUNDRED_NS ",Why,55%\n", "--tolerance 90%", "(1)  Why", 0},
        {HEADING ",cause,band\n200," HUNDRED_NS ",Why,x1.8\n", "--tolerance 90%",
         "past the band of x1.8", 1},
        {HEADING ",limit\n1048577,B," MOVE "," BYTES ",x1\n", "", "1,048,576", 0},
        {HEADING ",limit\n1025,KiB," MOVE "," BYTES ",0%\n", "", "past the limit of 0%", 1},
        {HEADING ",ranking\n95," HUNDRED_NS ",r\n105," HUNDRED_NS ",r\n", "", "predicted", 0},
        {HEADING ",ranking\n92," HUNDRED_NS ",r\n108," HUNDRED_NS ",r\n", "", "wrong way round", 1},
    };
    g_auto(Outcome) outcome = validate(cases[_i].csv, cases[_i].options);
    assert_status(outcome, cases[_i].status);
    assert_contains(outcome.out, cases[_i].message);
}

START_TEST(bad_files_are_refused_at_their_line)
{
    static const char *const cases[][2] = {
        {"measured,unit,trace\n", "m.csv:1: the column 'result' is missing"},
        {HEADING ",fited\n", "'fitted'"},
        {HEADING ",unit\n", "two columns 'unit'"},
        {"measured|unit|trace|result\n", "separated by commas"},
        {HEADING "\n", "m.csv: there are no rows"},
        {HEADING "\n1,ns,gen:triad,bytes=1MiB,time_ns\n",
         "m.csv:2: the row has 5 cells and the header 4"},
        {HEADING "\n\n1,ns,\"gen:triad,time_ns\n", "m.csv:3: a double quote is never closed"},
        {HEADING "\n\"1,5\"," HUNDRED_NS "\n", "m.csv:2: measured: '1,5'"},
        {HEADING "\n0," HUNDRED_NS "\n", "not a positive number"},
        {HEADING "\n1,usec," MOVE ",time_ns\n", "m.csv:2: unknown unit"},
        {HEADING "\n1,ns,,time_ns\n", "m.csv:2: 'trace' is empty"},
        {HEADING "\n1,ns,missing.umt,time_ns\n", "m.csv:2: "},
        {HEADING "\n1,ns," MOVE ",tim_ns\n", "m.csv:2: result: the result has no number"},
        {HEADING ",limit\n1," HUNDRED_NS ",30\n", "m.csv:2: limit"},
        {HEADING ",set\n1," HUNDRED_NS ",gpu.sm=1\n", "m.csv:2: unknown key"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Outcome) outcome = validate(cases[i][0], "");
        assert_status(outcome, 2);
        assert_contains(outcome.err, cases[i][1]);
    }
}

START_TEST(a_spreadsheets_file_reads_like_a_clean_one)
{
    g_autoptr(json_t) clean = verdict_on(HEADING "\n100," HUNDRED_NS "\n", "", 0);
    g_autoptr(json_t) saved =
        verdict_on("\xef\xbb\xbf# mine\r\nMeasured, Unit ,trace,result,note,\r\n"
                   " 100 ," HUNDRED_NS ",\"two\r\nlines\",\r\n,,,,,\r\n",
                   "", 0);
    ck_assert(json_equal(clean, saved));
}

START_TEST(rows_are_chosen_by_scale_and_name)
{
    const char *csv = HEADING ",case,scale\n100," HUNDRED_NS ",a,full\n101," HUNDRED_NS
                              ",a,reduced\n102," HUNDRED_NS ",b,\n";
    g_autoptr(json_t) quick = verdict_on(csv, "", 0), full = verdict_on(csv, "--full --only a", 0);
    ck_assert_uint_eq(json_array_size(json_at(quick, "rows")), 2);
    assert_near(quick, "rows.0.measured", 101);
    ck_assert_uint_eq(json_array_size(json_at(full, "rows")), 1);
    assert_near(full, "rows.0.measured", 100);
    g_auto(Outcome) none = validate(csv, "--only c");
    assert_status(none, 2);
}

START_TEST(quick_leaves_out_slow_rows)
{
    const char *csv = HEADING ",case,slow\n100," HUNDRED_NS ",a,yes\n101," HUNDRED_NS ",b,\n";
    g_autoptr(json_t) all = verdict_on(csv, "", 0), quick = verdict_on(csv, "--quick", 0);
    ck_assert_uint_eq(json_array_size(json_at(all, "rows")), 2);
    ck_assert_uint_eq(json_array_size(json_at(quick, "rows")), 1);
    assert_near(quick, "rows.0.measured", 101);
    g_auto(Outcome) none = validate(csv, "--quick --only a");
    assert_status(none, 2);
    assert_contains(none.err, "every row is slow");
}

START_TEST(the_plot_keeps_names_as_text)
{
    g_auto(Outcome) outcome = validate(HEADING ",case\n100," HUNDRED_NS ",<b>&\n", "--plot -");
    assert_status(outcome, 0);
    assert_contains(outcome.out, "<title>&lt;b&gt;&amp;, ");
}

/* A copy of the program elsewhere has the measurements, but no captured traces. */
START_TEST(a_lone_program_validates_and_notices_a_wrong_cost)
{
    g_autoptr(json_t) verdict =
        shell_json("cp \"$(command -v umsim)\" lone && ./lone validate --system s822lc --json -");
    assert_near(verdict, "summary.by_grade.A.times.predicted.rows", 28);
    g_auto(Outcome) wrong = shell("./lone validate --only 's822lc_chase*' --set cost.batch=20us");
    assert_status(wrong, 1);
    g_autoptr(json_t) skipping = shell_json("./lone validate --only h200_triad --json -");
    ck_assert_uint_eq(json_array_size(json_at(skipping, "skipped")), 4);
}

START_TEST(counts_and_tlb_steps_match_the_hardware)
{
    static const char *const cases[] = {"p100-pcie", "t4", "titanv_one_warp"};
    g_autoptr(json_t) verdict = shell_json("umsim validate --only %s --json -", cases[_i]);
    ck_assert(json_number_at(verdict, "summary.all.counts.predicted.rows") >= 3);
    assert_near(verdict, "summary.all.counts.predicted.within_limit",
                json_number_at(verdict, "summary.all.counts.predicted.rows"));
}

#define CHASE                                                                                      \
    "us,\"gen:transfer,bytes=16MiB,by=chase,stride=1MiB\",marks.end.time_ns - marks.start.time_ns"

/* Two programs that are the same replay, so that each can be fitted only to the other's time. */
static double cross_prediction_us(int own_us, int others_us)
{
    g_autofree char *csv = g_strdup_printf("program,fitted," HEADING "\nown,yes,%d," CHASE
                                           "\nother,yes,%d," CHASE "\n",
                                           own_us, others_us);
    g_free(scratch_write("m.csv", csv));
    g_autoptr(json_t) verdict = shell_json(
        "umsim validate --system dgx-a100 --measurements m.csv --cross --tolerance 500%% --json -");
    return json_number_at(verdict, "rows.0.simulated");
}

START_TEST(a_program_has_no_say_in_its_own_cross_prediction)
{
    double predicted_us = cross_prediction_us(500, 800);
    ck_assert_double_eq_tol(predicted_us, 800, 80);
    ck_assert_double_eq_tol(cross_prediction_us(1000, 800), predicted_us, 1e-6);
    ck_assert_double_eq_tol(cross_prediction_us(500, 650), 650, 65);
}

START_TEST(a_run_says_how_well_its_machine_and_regime_are_supported)
{
    static const char *const cases[][2] = {
        {"--system gtx1080ti --oversub 1.5", "short of memory: median error"},
        {"--system gtx1080ti", "fits: median error"},
        {"--system h200-pcie --policy zero-copy", "direct access: median error"},
        {"--system dgx-h100 --oversub 1.5", "short of memory: no held-out program on this machine"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *line =
            shell_output("umsim run gen:triad,bytes=4MiB %s | grep -A1 ^Machine", cases[i][0]);
        assert_contains(line, cases[i][1]);
    }
}

START_TEST(each_preset_is_fitted_to_at_most_half_of_its_rows_or_says_that_it_has_none)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) rows = measurements_read(NULL, false, NULL, &error);
    assert_no_error(error);
    g_autoptr(json_t) presets = presets_json(PRESET_SYSTEM);
    for (size_t i = 0; i < json_array_size(presets); i++) {
        const char *name = json_text_at(json_array_get(presets, i), "name");
        const char *evidence = json_text_at(json_array_get(presets, i), "evidence");
        unsigned judged = 0, fitted = 0;
        for (guint j = 0; j < rows->len; j++) {
            const Measurement *row = rows->pdata[j];
            bool counts = !strcmp(row->system, name) && row->scale != SCALE_REDUCED;
            judged += counts && row->is_judged;
            fitted += counts && row->fitted;
            ck_assert(*row->source);
        }
        ck_assert_msg(2 * fitted <= judged, "%s", name);
        ck_assert_msg(*evidence && g_str_has_prefix(evidence, "none") == !judged, "%s", name);
    }
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, formulas_do_arithmetic_on_a_result);
    tcase_add_test(tests, fitted_and_predicted_rows_are_summed_up_apart);
    tcase_add_loop_test(tests, status_is_one_past_a_tolerance, 0, 10);
    tcase_add_test(tests, a_program_has_no_say_in_its_own_cross_prediction);
    tcase_add_test(tests, a_run_says_how_well_its_machine_and_regime_are_supported);
    tcase_add_test(tests, bad_files_are_refused_at_their_line);
    tcase_add_test(tests, a_spreadsheets_file_reads_like_a_clean_one);
    tcase_add_test(tests, rows_are_chosen_by_scale_and_name);
    tcase_add_test(tests, quick_leaves_out_slow_rows);
    tcase_add_test(tests, the_plot_keeps_names_as_text);
    tcase_add_test(tests, a_lone_program_validates_and_notices_a_wrong_cost);
    tcase_add_loop_test(tests, counts_and_tlb_steps_match_the_hardware, 0, 3);
    tcase_add_test(tests,
                   each_preset_is_fitted_to_at_most_half_of_its_rows_or_says_that_it_has_none);
}
