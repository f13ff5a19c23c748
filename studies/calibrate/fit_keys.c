#include "studies/calibrate/fit_keys.h"

#include <math.h>
#include <string.h>

void fit_keys_clear(FitKeys *keys)
{
    for (unsigned i = 0; i < keys->count; i++)
        g_free(keys->names[i]);
}

static double to_or_from_linear(const Setting *setting, double value)
{
    return setting->unit >= UNIT_BANDWIDTH ? 1 / value : value;
}

/* Three significant digits: no fit knows more. */
char *fit_keys_text(const FitKeys *keys, unsigned index, double value)
{
    const Setting *setting = keys->settings[index];
    value = to_or_from_linear(setting, value);
    double last_digit = fmax(1, pow(10, floor(log10(value)) - 2));
    uint64_t rounded = (uint64_t)(round(value / last_digit) * last_digit);
    return setting_format(setting, CLAMP(rounded, setting->least, setting->most));
}

bool fit_keys_add(FitKeys *keys, const Config *config, const char *name, const char *text,
                  GError **error)
{
    unsigned index = keys->count;
    if (index == MOST_FIT_KEYS)
        return fail_input(error, "more keys than the limit of %d", MOST_FIT_KEYS);
    for (unsigned i = 0; i < index; i++)
        if (!strcmp(keys->names[i], name))
            return fail_input(error, "%s is named twice", name);
    const Setting *setting = config_find_setting(config, name, error);
    if (!setting)
        return false;
    uint64_t value = 0;
    text = text ? text : config_text(config, name);
    if (!setting_parse(setting, text, &value, error))
        return false;
    if (setting->type != SETTING_IS_QUANTITY || setting->flags & SETTING_POWER_OF_TWO)
        return fail_input(error, "%s is a choice, not a quantity that can be fitted", name);
    if (!value || value == SETTING_AUTO)
        return fail_input(error, "%s is %s; give it a first guess with --set", name, text);
    double one_end = to_or_from_linear(setting, (double)MAX(1, setting->least));
    double other_end = to_or_from_linear(setting, (double)setting->most);
    keys->names[index] = g_strdup(name);
    keys->settings[index] = setting;
    keys->values[index] = to_or_from_linear(setting, (double)value);
    keys->least[index] = fmin(one_end, other_end);
    keys->most[index] = fmax(one_end, other_end);
    keys->count++;
    return true;
}

GPtrArray *fit_keys_overrides(const FitKeys *keys, const double *values)
{
    GPtrArray *changes = overrides_new();
    for (unsigned i = 0; i < keys->count; i++) {
        g_autofree char *text = fit_keys_text(keys, i, values[i]);
        overrides_add(changes, keys->names[i], text, "--fit", 0);
    }
    return changes;
}

/* A rate's ratio is turned over. */
bool fit_keys_ratios(const FitKeys *keys, const double *values, Bench *bench, const GPtrArray *rows,
                     double *ratios, GError **error)
{
    g_autoptr(GPtrArray) changes = fit_keys_overrides(keys, values);
    g_autofree double *simulated = bench_run(bench, changes, error);
    for (guint i = 0; simulated && i < rows->len; i++) {
        const Measurement *row = rows->pdata[i];
        double ratio = isnan(simulated[i]) ? 1 : simulated[i] / row->measured;
        ratios[i] = row->dimension == MEASURES_RATE && ratio > 0 ? 1 / ratio : ratio;
    }
    return simulated != NULL;
}
