#include "sim/io/output_file.h"
#include "studies/sweep/earlier_results.h"
#include "studies/sweep/run_set.h"
#include "studies/sweep/sweep.h"

#include <string.h>

enum { MOST_WARNINGS = 12 };

static json_t *axes_json(const SweepGrid *grid)
{
    json_t *axes = json_array();
    for (guint i = 0; i < grid->axes->len; i++) {
        const Axis *axis = grid->axes->pdata[i];
        json_t *values = json_array();
        for (guint value = 0; value < axis->texts->len; value++)
            json_array_append_new(values, json_string(axis->texts->pdata[value]));
        json_array_append_new(axes, json_pack("{s:s, s:o}", "name", axis->name, "values", values));
    }
    return axes;
}

/* Counts the runs that gave each warning. */
static void count_warnings(json_t *counts, const json_t *result)
{
    size_t i = 0;
    const json_t *warning = NULL;
    json_array_foreach (json_object_get(result, "warnings"), i, warning) {
        const char *text = json_string_value(warning);
        json_object_set_new(counts, text,
                            json_integer(json_integer_value(json_object_get(counts, text)) + 1));
    }
}

/* A key of one policy is idle in the others' runs, as the user knows. */
static void repeat_warnings(const Sweep *sweep, json_t *counts)
{
    const char *text = NULL;
    json_t *count = NULL;
    json_object_foreach (counts, text, count) {
        size_t runs = (size_t)json_integer_value(count);
        if (sweep->warnings->texts->len < MOST_WARNINGS &&
            (runs == sweep->grid->runs || !strstr(text, "that policy is not in use")))
            warn(sweep->warnings, "in %zu of %zu runs: %s", runs, sweep->grid->runs, text);
    }
}

static json_t *gather_run(const Sweep *sweep, size_t run, RunSet *set, json_t *shared_config,
                          json_t *warnings)
{
    const SweepGrid *grid = sweep->grid;
    const char *folder = sweep->options.folder, *hash = sweep->runs[run].hash.text;
    g_autofree const char **values = g_new(const char *, grid->axes->len);
    json_t *place = json_object();
    for (guint i = 0; i < grid->axes->len; i++) {
        values[i] = axis_text(grid->axes->pdata[i], run);
        json_object_set_new(place, set->columns->pdata[i], json_string(values[i]));
    }
    g_autoptr(json_t) result = folder ? folder_read_result(folder, hash) : NULL;
    g_autofree char *message = NULL;
    RunStatus status = result   ? RUN_OK
                       : folder ? folder_read_failure(folder, hash, &message)
                                : RUN_PENDING;
    count_warnings(warnings, result);
    run_set_add(set, values, run_status_names[status], hash, result);
    return json_pack("{s:o, s:s, s:s, s:s*, s:o*}", "axes", place, "run", hash, "status",
                     run_status_names[status], "error", message, "config",
                     result ? config_departures(shared_config, json_object_get(result, "config"))
                            : NULL);
}

json_t *sweep_gather(const Sweep *sweep, GError **error)
{
    const SweepGrid *grid = sweep->grid;
    const SweepOptions *options = &sweep->options;
    if (!options->dry_run && !folder_make(options->folder, error))
        return NULL;
    /* The last shard to hold it has seen every other's results. */
    g_auto(FolderLock) lock = options->dry_run ? -1 : folder_lock(options->folder, "results");
    g_autofree const char **names = g_new(const char *, grid->axes->len);
    for (guint i = 0; i < grid->axes->len; i++)
        names[i] = ((const Axis *)grid->axes->pdata[i])->name;
    g_autoptr(RunSet) set = run_set_new(names, grid->axes->len);
    g_autoptr(json_t) warnings = json_object();
    json_t *runs = json_array(), *config = json_object();
    for (size_t run = 0; run < grid->runs; run++) {
        json_array_append_new(runs, gather_run(sweep, run, set, config, warnings));
        options->show_progress(options->user, "gathering", (double)run / (double)grid->runs);
    }
    repeat_warnings(sweep, warnings);
    g_autoptr(json_t) index = json_pack("{s:i, s:s, s:s, s:o, s:o, s:o}", "format", FOLDER_FORMAT,
                                        "version", UMSIM_VERSION, "build", sweep->build.text,
                                        "axes", axes_json(grid), "config", config, "runs", runs);
    if (options->dry_run)
        return g_steal_pointer(&index);
    g_autofree char *table_path = g_build_filename(options->folder, "results.csv", NULL);
    g_autofree char *index_path = g_build_filename(options->folder, "sweep.json", NULL);
    return keep_earlier_results(sweep, index, error) && run_set_write_csv(set, table_path, error) &&
                   output_file_write_json(index_path, index, error)
               ? g_steal_pointer(&index)
               : NULL;
}
