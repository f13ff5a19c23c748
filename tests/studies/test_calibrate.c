/* umsim calibrate, on a machine whose true values are known. */
#include "sim/io/json_path.h"
#include "sim/units.h"
#include "studies/calibrate/fit.h"
#include "tests/support/command.h"

#define SPAN "marks.end.time_ns - marks.start.time_ns"
#define ROW(ns, bytes, fitted)                                                                     \
    ns ",ns,\"gen:transfer,by=prefetch,bytes=" bytes "\"," SPAN "," fitted

/* Worked by hand for round.ini with prefetch_call = 40us and a link of 8 GB/s. A prefetch within
 * one block takes 40 + 1 (block) + 0.7 (unmap) + 0.6 (map) + 1 (copy setup) us, and 125 ps for
 * each byte. */
static const char *measurements[] = {
    "measured,unit,trace,result,fitted", ROW("43812", "4KiB", "yes"),
    ROW("174372", "1MiB", "yes"),        ROW("76068", "256KiB", "no"),
    ROW("999999", "512KiB", "no"),       NULL,
};

static Outcome calibrate(const char *options)
{
    g_autofree char *system = source_path("tests/data/round.ini");
    g_autofree char *csv = g_strjoinv("\n", (char **)measurements);
    g_free(scratch_write("m.csv", csv));
    return shell("umsim calibrate m.csv --system '%s' %s", system, options);
}

static double fitted_value(const json_t *calibration, const char *path, Unit unit)
{
    uint64_t value = 0;
    ck_assert(quantity_parse(json_text_at(calibration, path), unit, &value, NULL));
    return (double)value;
}

/* The last row is far off, and must not matter, since it is held out. */
START_TEST(finds_the_true_values_and_writes_a_system_that_stands_alone)
{
    g_auto(Outcome) outcome = calibrate("--fit cost.prefetch_call,link.pcie.bandwidth,cost.wake "
                                        "--set gpu.sms=3 -o new.ini --json -");
    assert_status(outcome, 0);
    assert_contains(outcome.err, "cost.wake changes none of the fitted rows");
    g_autoptr(json_t) calibration = json_loads(outcome.out, 0, NULL);
    ck_assert_double_eq_tol(fitted_value(calibration, "parameters.0.after", UNIT_TIME), 40e6,
                            0.8e6);
    ck_assert_double_eq_tol(fitted_value(calibration, "parameters.1.after", UNIT_BANDWIDTH), 8e9,
                            0.08e9);
    ck_assert_double_eq_tol(json_number_at(calibration, "rows.2.error"), 0, 0.01);
    ck_assert(json_number_at(calibration, "before.all.times.fitted.median_error") > 0.5);

    g_autoptr(json_t) run =
        shell_json("umsim run gen:transfer,by=prefetch,bytes=256KiB --system new.ini --json -");
    ck_assert_double_eq(json_number_at(run, "marks.1.time_ns") -
                            json_number_at(run, "marks.0.time_ns"),
                        json_number_at(calibration, "rows.2.simulated"));
    ck_assert_double_eq(json_number_at(run, "config.gpu.sms"), 3);
}

START_TEST(keys_that_cannot_be_fitted_are_refused_and_nothing_is_lost)
{
    static const char *const cases[][2] = {
        {"cost.wak", "'cost.wake'"},
        {"cost.wake,cost.wake", "named twice"},
        {"driver.replay", "is a choice"},
        {"host.page_size", "is a choice"},
        {"cost.block_setup", "first guess"},
        {"copy.command_gap", "first guess"},
        {"''", "--fit"},
    };
    g_free(scratch_write("old.ini", "kept"));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *options = g_strconcat("-o old.ini --fit ", cases[i][0], NULL);
        g_auto(Outcome) outcome = calibrate(options);
        assert_status(outcome, 2);
        assert_contains(outcome.err, cases[i][1]);
    }
    g_autofree char *kept = shell_output("cat old.ini");
    ck_assert_str_eq(kept, "kept");
    g_auto(Outcome) onto_input = calibrate("--fit cost.wake -o ./m.csv");
    assert_status(onto_input, 2);
}

/* The steps of docs/validation.md, on an S822LC's times. */
START_TEST(the_manuals_example_fails_validation_until_it_is_calibrated)
{
    g_autofree char *example = source_path("docs/examples/new-machine");
    g_auto(Outcome) before =
        shell("umsim validate --measurements '%s.csv' --system '%s.ini'", example, example);
    assert_status(before, 1);
    g_auto(Outcome) after =
        shell("umsim calibrate '%s.csv' --system '%s.ini' -o fitted.ini "
              "--fit cost.prefetch_call,cost.wake,cost.batch,cost.cpu_fault,cost.gpu_unmap,"
              "link.nvlink.copy_read_efficiency,link.nvlink.copy_write_efficiency && "
              "umsim validate --measurements '%s.csv' --system fitted.ini",
              example, example, example);
    assert_status(after, 0);
}

/* Three rows say 10 and one says 100. */
static bool rows_with_an_outlier(void *user G_GNUC_UNUSED, const double *values, double *ratios,
                                 GError **error G_GNUC_UNUSED)
{
    ratios[0] = ratios[1] = ratios[2] = values[0] / 10;
    ratios[3] = values[0] / 100;
    return true;
}

START_TEST(the_fit_resists_an_outlier_and_keeps_within_bounds)
{
    double value = 1, least = 0.1, most = _i ? 4 : 1000;
    bool matters = false;
    FitProblem problem = {1, 4, &least, &most, rows_with_an_outlier, NULL};
    ck_assert(fit_solve(&problem, &value, &matters, NULL) && matters);
    ck_assert_double_eq_tol(value, _i ? 4 : 10, _i ? 1e-6 : 0.3);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, finds_the_true_values_and_writes_a_system_that_stands_alone);
    tcase_add_test(tests, keys_that_cannot_be_fitted_are_refused_and_nothing_is_lost);
    tcase_add_test(tests, the_manuals_example_fails_validation_until_it_is_calibrated);
    tcase_add_loop_test(tests, the_fit_resists_an_outlier_and_keeps_within_bounds, 0, 2);
}
