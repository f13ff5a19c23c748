#include "sim/io/output_file.h"
#include "studies/sweep/run_set.h"
#include "studies/sweep/sweep.h"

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

static json_t *gather_run(const Sweep *sweep, size_t run, RunSet *set, json_t *shared_config)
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
    json_t *runs = json_array(), *config = json_object();
    for (size_t run = 0; run < grid->runs; run++) {
        json_array_append_new(runs, gather_run(sweep, run, set, config));
        options->show_progress(options->user, "gathering", (double)run / (double)grid->runs);
    }
    g_autoptr(json_t) index = json_pack("{s:i, s:s, s:s, s:o, s:o, s:o}", "format", FOLDER_FORMAT,
                                        "version", UMSIM_VERSION, "build", sweep->build.text,
                                        "axes", axes_json(grid), "config", config, "runs", runs);
    if (options->dry_run)
        return g_steal_pointer(&index);
    g_autofree char *table_path = g_build_filename(options->folder, "results.csv", NULL);
    g_autofree char *index_path = g_build_filename(options->folder, "sweep.json", NULL);
    return run_set_write_csv(set, table_path, error) &&
                   output_file_write_json(index_path, index, error)
               ? g_steal_pointer(&index)
               : NULL;
}
