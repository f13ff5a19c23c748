#include "studies/calibrate/system_file.h"

#include "sim/io/json_path.h"

#include <string.h>

static const json_t *fitted_parameter(const json_t *calibration, const char *key)
{
    const json_t *parameters = json_object_get(calibration, "parameters");
    for (size_t i = 0; i < json_array_size(parameters); i++) {
        const json_t *parameter = json_array_get(parameters, i);
        if (!strcmp(json_text_at(parameter, "key"), key) &&
            json_is_true(json_at(parameter, "matters")))
            return parameter;
    }
    return NULL;
}

static Config *configure(const json_t *calibration, const Setup *setup, const char *system,
                         const GPtrArray *overrides, GError **error)
{
    g_autoptr(Config) config = config_copy(setup->defaults);
    if (!setup_apply_system(config, system, overrides, error) ||
        !overrides_apply(config, overrides, error))
        return NULL;
    const json_t *parameters = json_object_get(calibration, "parameters");
    for (size_t i = 0; i < json_array_size(parameters); i++) {
        const json_t *parameter = json_array_get(parameters, i);
        if (json_is_true(json_at(parameter, "matters")) &&
            !config_set(config, json_text_at(parameter, "key"), json_text_at(parameter, "after"),
                        "--fit", 0, error))
            return NULL;
    }
    return g_steal_pointer(&config);
}

static void write_heading(FILE *out, const json_t *calibration)
{
    g_autofree char *base = g_path_get_basename(json_text_at(calibration, "system"));
    fprintf(out, "[preset]\ndescription = %s, calibrated\nevidence = fitted to %.0f rows",
            g_strcanon(base, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.", '_'),
            json_number_at(calibration, "summary.all.times.fitted.rows") +
                json_number_at(calibration, "summary.all.counts.fitted.rows"));
    const json_t *predicted = json_at(calibration, "summary.all.times.predicted");
    if (json_number_or(predicted, "rows", 0) > 0)
        fprintf(out, ", and predicts %.0f other times with a median error of %.1f%%",
                json_number_or(predicted, "rows", 0),
                100 * json_number_at(predicted, "median_error"));
    const json_t *parameters = json_object_get(calibration, "parameters");
    fputs("\nfirst_guesses =", out);
    for (size_t i = 0; i < json_array_size(parameters); i++)
        fprintf(out, "%s %s %s", i ? ",\n               " : "",
                json_text_at(json_array_get(parameters, i), "key"),
                json_text_at(json_array_get(parameters, i), "before"));
    fputc('\n', out);
}

bool system_file_write(FILE *out, const json_t *calibration, const Setup *setup, const char *system,
                       const GPtrArray *overrides, GError **error)
{
    g_autoptr(Config) config = configure(calibration, setup, system, overrides, error);
    if (!config)
        return false;
    write_heading(out, calibration);
    g_auto(GStrv) keys = config_assigned_keys(config);
    for (char **key = keys; *key; key++) {
        const char *name = strrchr(*key, '.') + 1;
        int section_length = (int)(name - *key);
        if (key == keys || strncmp(key[-1], *key, (size_t)section_length) != 0)
            fprintf(out, "\n[%.*s]\n", section_length - 1, *key);
        g_autofree char *entry = g_strdup_printf("%s = %s", name, config_text(config, *key));
        const json_t *fitted = fitted_parameter(calibration, *key);
        if (fitted)
            fprintf(out, "%-32s # fitted; was %s\n", entry, json_text_at(fitted, "before"));
        else
            fprintf(out, "%s\n", entry);
    }
    return true;
}
