#include "studies/validate/bench.h"

#include "models/replay/batch.h"
#include "models/replay/replay.h"
#include "sim/io/json_path.h"
#include "studies/validate/bundled.h"
#include "studies/validate/formula.h"
#include "traces/trace_file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const Bench *bench;
    const Measurement *first_row;
    const Trace *trace;
    GArray *row_indices;
    bool wants_batches;
} Run;

struct Bench {
    const GPtrArray *rows;
    const BenchOptions *options;
    GHashTable *traces; /* by source */
    GPtrArray *runs;
};

typedef struct {
    const Bench *bench;
    const GPtrArray *changes;
    double *values;
} Round;

static void run_free(void *data)
{
    Run *run = data;
    g_array_unref(run->row_indices);
    g_free(run);
}

void bench_free(Bench *bench)
{
    g_hash_table_unref(bench->traces);
    g_ptr_array_unref(bench->runs);
    g_free(bench);
}

static Config *configure(const Bench *bench, const Measurement *row, const GPtrArray *changes,
                         GError **error)
{
    const GPtrArray *lists[] = {bench->options->overrides, changes, row->overrides};
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++)
        for (guint i = 0; lists[list] && i < lists[list]->len; i++)
            g_ptr_array_add(all, lists[list]->pdata[i]);
    return setup_configure(bench->options->setup, row->system, row->policy, all, error);
}

static char *source_of(const Bench *bench, const Measurement *row)
{
    if (g_str_has_prefix(row->trace, "gen:") || g_path_is_absolute(row->trace))
        return g_strdup(row->trace);
    char *path = trace_path_in_folder(bench->options->trace_folder, row->trace);
    if (path || row->is_builtin)
        return path ? path : bundled_trace_path(row->trace);
    g_autofree char *folder = g_path_get_dirname(row->file);
    path = trace_path_in_folder(folder, row->trace);
    return path ? path : g_build_filename(folder, row->trace, NULL);
}

static Run *add_run(Bench *bench, const Measurement *row, const char *source, GError **error)
{
    g_autoptr(Config) config = configure(bench, row, NULL, error);
    if (!config)
        return NULL;
    Trace *trace = g_hash_table_lookup(bench->traces, source);
    if (!trace && !(trace = trace_open(source, false, error))) {
        fail_at(error, row->file, row->line);
        return NULL;
    }
    if (!g_hash_table_contains(bench->traces, source))
        g_hash_table_insert(bench->traces, g_strdup(source), trace);
    Run *run = g_new(Run, 1);
    *run = (Run){bench, row, trace, g_array_new(FALSE, FALSE, sizeof(guint)), false};
    g_ptr_array_add(bench->runs, run);
    return run;
}

Bench *bench_new(const GPtrArray *rows, const BenchOptions *options, GError **error)
{
    if (options->trace_folder && !g_file_test(options->trace_folder, G_FILE_TEST_IS_DIR)) {
        fail_input(error, "%s: no such folder", options->trace_folder);
        return NULL;
    }
    g_autoptr(Bench) bench = g_new(Bench, 1);
    *bench =
        (Bench){rows, options,
                g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)trace_free),
                g_ptr_array_new_with_free_func(run_free)};
    g_autoptr(GHashTable) runs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < rows->len; i++) {
        const Measurement *row = rows->pdata[i];
        g_autofree char *source = source_of(bench, row);
        if (!source)
            continue;
        g_autofree char *key =
            g_strjoin("\n", source, row->system, row->policy, row->assignments, NULL);
        Run *run = g_hash_table_lookup(runs, key);
        if (!run && !(run = add_run(bench, row, source, error)))
            return NULL;
        g_hash_table_insert(runs, g_steal_pointer(&key), run);
        g_array_append_val(run->row_indices, i);
        run->wants_batches |= strstr(row->formula, "batches.") != NULL;
    }
    return g_steal_pointer(&bench);
}

/* Only the timeline tells of single fault batches. */
static json_t *replay_with_batches(const Trace *trace, Config *config, ReplayOptions options,
                                   GError **error)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    options.timeline = timeline_new(stream);
    json_t *result = replay_once(trace, config, &options, error);
    timeline_free(options.timeline);
    fclose(stream);
    g_autoptr(json_t) timeline = json_loadb(text, size, 0, NULL);
    free(text);
    json_t *batches = json_array(), *events = json_object_get(timeline, "traceEvents");
    for (size_t i = 0; i < json_array_size(events); i++)
        if (!strcmp(json_text_or(json_array_get(events, i), "name", ""), "fault batch"))
            json_array_append(batches, json_at(json_array_get(events, i), "args"));
    json_object_set_new(result, "batches", batches);
    return result;
}

static bool perform(const Run *run, const Round *round, GError **error)
{
    const Bench *bench = run->bench;
    const Measurement *row = run->first_row;
    Config *config = configure(bench, row, round->changes, error);
    if (!config)
        return false;
    ReplayOptions options = {.setup = bench->options->setup,
                             .system = row->system,
                             .policy = row->policy,
                             .check = bench->options->check};
    g_autoptr(json_t) result = run->wants_batches
                                   ? replay_with_batches(run->trace, config, options, error)
                                   : replay_once(run->trace, config, &options, error);
    for (guint i = 0; result && i < run->row_indices->len; i++) {
        guint index = g_array_index(run->row_indices, guint, i);
        row = bench->rows->pdata[index];
        if (!formula_evaluate(row->formula, result, &round->values[index], error)) {
            fail_at(error, "result", 0);
            return fail_at(error, row->file, row->line);
        }
        round->values[index] /= row->unit_size;
        ((Measurement *)bench->rows->pdata[index])->regime =
            g_intern_string(json_text_at(result, "regime"));
    }
    return result || fail_at(error, row->file, row->line);
}

static bool perform_in_batch(void *user, size_t index, GError **error)
{
    const Round *round = user;
    return perform(round->bench->runs->pdata[index], round, error);
}

static void tick(void *user, size_t finished)
{
    const Bench *bench = ((const Round *)user)->bench;
    if (bench->options->tick)
        bench->options->tick(bench->options->user, (double)finished / bench->runs->len);
}

double *bench_run(Bench *bench, const GPtrArray *changes, GError **error)
{
    g_autofree double *values = g_new(double, bench->rows->len);
    for (guint i = 0; i < bench->rows->len; i++)
        values[i] = (double)NAN;
    Round round = {bench, changes, values};
    return batch_run(&(Batch){bench->runs->len, perform_in_batch, tick, &round, false}, error)
               ? g_steal_pointer(&values)
               : NULL;
}
