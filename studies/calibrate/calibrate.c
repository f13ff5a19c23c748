#include "studies/calibrate/calibrate.h"

#include "sim/io/json_path.h"
#include "studies/calibrate/fit_keys.h"
#include "studies/validate/verdict.h"

#include <math.h>
#include <string.h>

typedef struct {
    FitKeys keys;
    GPtrArray *fitted_rows;
    Bench *bench;
    const BenchOptions *options;
    unsigned runs;
} Calibration;

static void calibration_clear(Calibration *calibration)
{
    fit_keys_clear(&calibration->keys);
    g_clear_pointer(&calibration->bench, bench_free);
    g_clear_pointer(&calibration->fitted_rows, g_ptr_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Calibration, calibration_clear)

static bool prepare(Calibration *calibration, const GPtrArray *rows, const char *keys,
                    GError **error)
{
    const Measurement *first = rows->pdata[0];
    calibration->fitted_rows = g_ptr_array_new();
    for (guint i = 0; i < rows->len; i++) {
        Measurement *row = rows->pdata[i];
        if (strcmp(row->system, first->system) != 0) {
            fail_input(error, "the rows are of several systems; choose one with --system");
            return fail_at(error, row->file, row->line);
        }
        if (row->fitted)
            g_ptr_array_add(calibration->fitted_rows, row);
    }
    if (!calibration->fitted_rows->len) {
        fail_input(error, "no row is marked as fitted");
        return fail_at(error, first->file, 0);
    }
    g_autoptr(Config) config =
        setup_configure(calibration->options->setup, first->system, first->policy,
                        calibration->options->overrides, error);
    if (!config)
        return false;
    g_auto(GStrv) names = g_strsplit(*keys ? keys : ",", ",", -1);
    for (char **name = names; *name; name++)
        if (!fit_keys_add(&calibration->keys, config, g_strstrip(*name), NULL, error))
            return fail_at(error, "--fit", 0);
    return true;
}

static bool run_model(void *user, const double *values, double *ratios, GError **error)
{
    Calibration *calibration = user;
    const BenchOptions *options = calibration->options;
    if (options->tick)
        options->tick(options->user, fmin(1, ++calibration->runs /
                                                 (FIT_ROUNDS * (calibration->keys.count + 2.0))));
    return fit_keys_ratios(&calibration->keys, values, calibration->bench, calibration->fitted_rows,
                           ratios, error);
}

static json_t *verdict_with(Bench *bench, const GPtrArray *rows, const GPtrArray *changes,
                            GError **error)
{
    g_autofree double *simulated = bench_run(bench, changes, error);
    return simulated ? verdict_json(rows, simulated, (Judging){.tolerance = 1}) : NULL;
}

static void describe_parameters(json_t *result, const Calibration *calibration,
                                const double *values, const bool *matters)
{
    json_t *parameters = json_array(), *warnings = json_array();
    for (unsigned i = 0; i < calibration->keys.count; i++) {
        g_autofree char *before = fit_keys_text(&calibration->keys, i, calibration->keys.values[i]);
        g_autofree char *after = fit_keys_text(&calibration->keys, i, values[i]);
        json_array_append_new(parameters,
                              json_pack("{s:s, s:s, s:s, s:b}", "key", calibration->keys.names[i],
                                        "before", before, "after", after, "matters", matters[i]));
        if (!matters[i])
            json_array_append_new(warnings,
                                  json_sprintf("%s changes none of the fitted rows, so it stays",
                                               calibration->keys.names[i]));
    }
    if (json_number_at(result, "summary.all.times.predicted.rows") == 0)
        json_array_append_new(warnings, json_string("no time is held out (fitted=no), so nothing "
                                                    "shows how well the fit predicts"));
    json_object_set_new(result, "parameters", parameters);
    json_object_set_new(result, "warnings", warnings);
}

json_t *calibrate(const GPtrArray *rows, const char *keys, const BenchOptions *options,
                  GError **error)
{
    BenchOptions quiet = *options;
    quiet.tick = NULL;
    g_auto(Calibration) calibration = {.options = options};
    if (!prepare(&calibration, rows, keys, error))
        return NULL;
    g_autoptr(Bench) all = bench_new(rows, &quiet, error);
    g_autoptr(json_t) before = all ? verdict_with(all, rows, NULL, error) : NULL;
    if (!before || !(calibration.bench = bench_new(calibration.fitted_rows, &quiet, error)))
        return NULL;
    double values[MOST_FIT_KEYS];
    bool matters[MOST_FIT_KEYS] = {0};
    memcpy(values, calibration.keys.values, sizeof values);
    FitProblem problem = {calibration.keys.count,
                          calibration.fitted_rows->len,
                          calibration.keys.least,
                          calibration.keys.most,
                          run_model,
                          &calibration};
    if (!fit_solve(&problem, values, matters, error))
        return NULL;
    g_autoptr(GPtrArray) changes = fit_keys_overrides(&calibration.keys, values);
    json_t *result = verdict_with(all, rows, changes, error);
    if (!result)
        return NULL;
    g_autofree char *system = g_utf8_make_valid(((Measurement *)rows->pdata[0])->system, -1);
    json_object_set_new(result, "system", json_string(system));
    json_object_set(result, "before", json_at(before, "summary"));
    describe_parameters(result, &calibration, values, matters);
    return result;
}
