#include "studies/calibrate/calibrate.h"

#include "sim/io/json_path.h"
#include "studies/calibrate/fit.h"
#include "studies/validate/verdict.h"

#include <math.h>
#include <string.h>

enum { MOST_PARAMETERS = 64 };

typedef struct {
    GStrv keys;
    unsigned count;
    const Setting *settings[MOST_PARAMETERS];
    /* Bandwidths, ratios and clocks are fitted as their reciprocals, in which times are linear. */
    double start[MOST_PARAMETERS], least[MOST_PARAMETERS], most[MOST_PARAMETERS];
    GPtrArray *fitted_rows;
    Bench *bench;
    const BenchOptions *options;
    unsigned runs;
} Calibration;

static void calibration_clear(Calibration *calibration)
{
    g_strfreev(calibration->keys);
    g_clear_pointer(&calibration->bench, bench_free);
    g_clear_pointer(&calibration->fitted_rows, g_ptr_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Calibration, calibration_clear)

static double to_or_from_linear(const Setting *setting, double value)
{
    return setting->unit >= UNIT_BANDWIDTH ? 1 / value : value;
}

/* Three significant digits: no fit knows more. */
static char *text_of(const Setting *setting, double linear)
{
    double value = to_or_from_linear(setting, linear);
    double last_digit = fmax(1, pow(10, floor(log10(value)) - 2));
    uint64_t rounded = (uint64_t)(round(value / last_digit) * last_digit);
    return setting_format(setting, CLAMP(rounded, setting->least, setting->most));
}

static bool add_parameter(Calibration *calibration, const Config *config, const char *key,
                          GError **error)
{
    unsigned index = calibration->count;
    if (index == MOST_PARAMETERS)
        return fail_input(error, "more keys than the limit of %d", MOST_PARAMETERS);
    for (unsigned i = 0; i < index; i++)
        if (!strcmp(calibration->keys[i], key))
            return fail_input(error, "%s is named twice", key);
    const Setting *setting = config_find_setting(config, key, error);
    uint64_t value = 0;
    if (!setting || !setting_parse(setting, config_text(config, key), &value, error))
        return false;
    if (setting->type != SETTING_IS_QUANTITY || setting->flags & SETTING_POWER_OF_TWO)
        return fail_input(error, "%s is a choice, not a quantity that can be fitted", key);
    if (!value || value == SETTING_AUTO)
        return fail_input(error, "%s is %s; give it a first guess with --set", key,
                          config_text(config, key));
    double one_end = to_or_from_linear(setting, (double)MAX(1, setting->least));
    double other_end = to_or_from_linear(setting, (double)setting->most);
    calibration->settings[index] = setting;
    calibration->start[index] = to_or_from_linear(setting, (double)value);
    calibration->least[index] = fmin(one_end, other_end);
    calibration->most[index] = fmax(one_end, other_end);
    calibration->count++;
    return true;
}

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
    calibration->keys = g_strsplit(*keys ? keys : ",", ",", -1);
    for (char **key = calibration->keys; *key; key++)
        if (!add_parameter(calibration, config, g_strstrip(*key), error))
            return fail_at(error, "--fit", 0);
    return true;
}

static GPtrArray *changes_for(const Calibration *calibration, const double *values)
{
    GPtrArray *changes = overrides_new();
    for (unsigned i = 0; i < calibration->count; i++) {
        g_autofree char *text = text_of(calibration->settings[i], values[i]);
        overrides_add(changes, calibration->keys[i], text, "--fit", 0);
    }
    return changes;
}

/* A rate's ratio is turned over, so that all are ratios of times. */
static bool run_model(void *user, const double *values, double *ratios, GError **error)
{
    Calibration *calibration = user;
    const BenchOptions *options = calibration->options;
    g_autoptr(GPtrArray) changes = changes_for(calibration, values);
    g_autofree double *simulated = bench_run(calibration->bench, changes, error);
    for (guint i = 0; simulated && i < calibration->fitted_rows->len; i++) {
        const Measurement *row = calibration->fitted_rows->pdata[i];
        double ratio = isnan(simulated[i]) ? 1 : simulated[i] / row->measured;
        ratios[i] = row->dimension == MEASURES_RATE && ratio > 0 ? 1 / ratio : ratio;
    }
    if (options->tick)
        options->tick(options->user,
                      fmin(1, ++calibration->runs / (FIT_ROUNDS * (calibration->count + 2.0))));
    return simulated != NULL;
}

static json_t *verdict_with(Bench *bench, const GPtrArray *rows, const GPtrArray *changes,
                            GError **error)
{
    g_autofree double *simulated = bench_run(bench, changes, error);
    return simulated ? verdict_json(rows, simulated, 1) : NULL;
}

static void describe_parameters(json_t *result, const Calibration *calibration,
                                const double *values, const bool *matters)
{
    json_t *parameters = json_array(), *warnings = json_array();
    for (unsigned i = 0; i < calibration->count; i++) {
        g_autofree char *before = text_of(calibration->settings[i], calibration->start[i]);
        g_autofree char *after = text_of(calibration->settings[i], values[i]);
        json_array_append_new(parameters,
                              json_pack("{s:s, s:s, s:s, s:b}", "key", calibration->keys[i],
                                        "before", before, "after", after, "matters", matters[i]));
        if (!matters[i])
            json_array_append_new(warnings,
                                  json_sprintf("%s changes none of the fitted rows, so it stays",
                                               calibration->keys[i]));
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
    double values[MOST_PARAMETERS];
    bool matters[MOST_PARAMETERS] = {0};
    memcpy(values, calibration.start, sizeof values);
    FitProblem problem = {calibration.count, calibration.fitted_rows->len,
                          calibration.least, calibration.most,
                          run_model,         &calibration};
    if (!fit_solve(&problem, values, matters, error))
        return NULL;
    g_autoptr(GPtrArray) changes = changes_for(&calibration, values);
    json_t *result = verdict_with(all, rows, changes, error);
    if (!result)
        return NULL;
    g_autofree char *system = g_utf8_make_valid(((Measurement *)rows->pdata[0])->system, -1);
    json_object_set_new(result, "system", json_string(system));
    json_object_set(result, "before", json_at(before, "summary"));
    describe_parameters(result, &calibration, values, matters);
    return result;
}
