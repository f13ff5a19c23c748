/* Reads stored results, in any of their forms, as a set of runs. */
#include "models/replay/replay.h"
#include "sim/io/csv_reader.h"
#include "sim/io/json_path.h"
#include "studies/sweep/folder.h"
#include "studies/sweep/run_set.h"
#include "studies/sweep/stored_result.h"

#include <math.h>

/* JSON has one kind of number, and other tools write 1 back as 1.0. */
static void make_whole_numbers_integers(json_t *object)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (object, key, value) {
        double number = json_real_value(value);
        if (json_is_real(value) && number == floor(number) && fabs(number) < 0x1p63)
            json_object_set_new(object, key, json_integer((json_int_t)number));
    }
}

static RunSet *open_table(const char *folder, const char *path, GError **error)
{
    g_autoptr(json_t) index = folder_read_index(folder);
    RunSet *set = folder_check_format(folder, index, error) ? run_set_read_csv(path, error) : NULL;
    if (!set)
        return NULL;
    set->folder = g_strdup(folder);
    set->version = g_intern_string(json_string_value(json_object_get(index, "version")));
    set->config = json_incref(json_object_get(index, "config"));
    set->config_changes = json_object();
    make_whole_numbers_integers(set->config);
    const json_t *runs = json_object_get(index, "runs");
    for (size_t i = 0; i < json_array_size(runs); i++)
        json_object_set(set->config_changes, json_text_or(json_array_get(runs, i), "run", ""),
                        json_object_get(json_array_get(runs, i), "config"));
    const char *run = NULL;
    json_t *changes = NULL;
    json_object_foreach (set->config_changes, run, changes)
        make_whole_numbers_integers(changes);
    return set;
}

static bool add_result(RunSet *set, json_t *result, GError **error)
{
    if (!json_is_number(json_object_get(result, "schema")) ||
        !json_is_number(json_object_get(result, "job_time_ns")))
        return fail_input(error, "it is no result of 'umsim run --json'");
    if (json_number_at(result, "schema") > RESULT_SCHEMA)
        return fail_input(error, "the result has schema %.0f, and this umsim knows schema %d",
                          json_number_at(result, "schema"), RESULT_SCHEMA);
    g_autofree char *run = g_strdup_printf("%u", set->rows->len);
    g_autofree char *gpus = g_strdup_printf("%zu", json_array_size(json_at(result, "gpus")));
    const char *values[] = {json_text_or(result, "trace.name", ""),
                            json_text_or(result, "system", ""), json_text_or(result, "policy", ""),
                            gpus, json_text_or(result, "config.run.oversub", "")};
    make_whole_numbers_integers(json_object_get(result, "config"));
    run_set_add(set, values, run_status_names[RUN_OK], run, result);
    json_object_set(set->results, run, result);
    set->version = g_intern_string(json_string_value(json_object_get(result, "version")));
    return true;
}

static RunSet *open_results(const char *path, GError **error)
{
    static const char *const axes[] = {"trace", "system", "policy", "gpus", "oversub"};
    g_autoptr(json_t) content = json_read_file(path, error);
    if (!content)
        return NULL;
    g_autoptr(json_t) results =
        json_array_size(content) ? json_incref(content) : json_pack("[O]", content);
    g_autoptr(RunSet) set = run_set_new(axes, G_N_ELEMENTS(axes));
    set->results = json_object();
    for (size_t i = 0; i < json_array_size(results); i++) {
        if (!add_result(set, json_array_get(results, i), error)) {
            fail_at(error, path, 0);
            return NULL;
        }
    }
    return g_steal_pointer(&set);
}

RunSet *run_set_open(const char *path, GError **error)
{
    g_autofree char *table = g_build_filename(path, "results.csv", NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    RunSet *set = g_file_test(path, G_FILE_TEST_IS_DIR) ? open_table(path, table, error)
                  : csv_is_table_name(path)             ? open_table(parent, path, error)
                                                        : open_results(path, error);
    if (set)
        set->name = g_utf8_make_valid(path, -1);
    return set;
}

json_t *run_set_config(const RunSet *set, size_t row)
{
    const char *run = run_set_text(set, row, "run"), *key = NULL;
    if (set->results)
        return json_incref(json_object_get(json_object_get(set->results, run), "config"));
    json_t *changes = json_object_get(set->config_changes, run), *value = NULL;
    json_t *config = changes ? json_copy(set->config) : NULL;
    json_object_foreach (changes, key, value) {
        if (json_is_null(value))
            json_object_del(config, key);
        else
            json_object_set(config, key, value);
    }
    return config;
}

json_t *run_set_result(const RunSet *set, size_t row)
{
    const char *run = run_set_text(set, row, "run");
    if (!set->results)
        return folder_read_result(set->folder, run);
    json_t *result = json_object_get(set->results, run);
    return stored_result_is_whole(result) ? json_incref(result) : NULL;
}
