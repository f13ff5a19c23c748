#include "studies/sweep/sweep.h"

#include "models/replay/replay.h"
#include "studies/sweep/trace_cache.h"
#include "studies/sweep/workers.h"
#include "traces/selection.h"

#include <stdlib.h>

enum { RUNS_PER_CHECKING_TASK = 64 };

/* Some runs, grouped by trace so that each is opened once, and cut into tasks. */
typedef struct {
    Sweep *sweep;
    const char *phase;
    GArray *runs;        /* size_t */
    GArray *task_starts; /* size_t, with one more for the end */
    size_t failed_task;
    GError *failure;
} Batch;

static void batch_clear(Batch *batch)
{
    g_array_unref(batch->runs);
    g_array_unref(batch->task_starts);
    g_clear_error(&batch->failure);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Batch, batch_clear)

Sweep *sweep_new(const SweepGrid *grid, Setup *setup, const SweepOptions *options, GError **error)
{
    Digest build = DIGEST(UMSIM_VERSION);
    for (guint i = 0; i < grid->plugins->len; i++)
        if (!setup_load_plugin(setup, grid->plugins->pdata[i], error) ||
            !digest_add_file(&build, grid->plugins->pdata[i], NULL, error))
            return NULL;
    g_autoptr(json_t) index = options->folder ? folder_read_index(options->folder) : NULL;
    if (!sweep_grid_check_values(grid, setup, error) ||
        !folder_check_format(options->folder, index, error) ||
        !digest_add_file(&build, "/proc/self/exe", NULL, error))
        return NULL;
    Sweep *sweep = g_new(Sweep, 1);
    *sweep = (Sweep){.grid = grid,
                     .setup = setup,
                     .options = *options,
                     .build = build,
                     .runs = workers_share(grid->runs * sizeof(PlannedRun)),
                     .peak_blocks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    sweep->warnings = g_new(Warnings, 1);
    *sweep->warnings = warnings_new();
    return sweep;
}

void sweep_free(Sweep *sweep)
{
    warnings_clear(sweep->warnings);
    g_free(sweep->warnings);
    g_clear_pointer(&sweep->trace, trace_free);
    g_hash_table_unref(sweep->peak_blocks);
    workers_unshare(sweep->runs, sweep->grid->runs * sizeof(PlannedRun));
    g_free(sweep);
}

/* Runs with the same number replay the same launches of the same trace. */
static size_t trace_number(const SweepGrid *grid, size_t run)
{
    static const char *const names[] = {"trace", "kernels", "repeat"};
    size_t number = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const Axis *axis = sweep_grid_axis(grid, names[i]);
        number = axis ? number * axis->texts->len + axis_index(axis, run) : number;
    }
    return number;
}

static bool select_launches(const SweepGrid *grid, size_t run, Trace *trace, GError **error)
{
    const Axis *kernels = sweep_grid_axis(grid, "kernels"),
               *repeat = sweep_grid_axis(grid, "repeat");
    uint64_t times = 1;
    if (kernels && !trace_select_kernels(trace, axis_text(kernels, run), error))
        return fail_at(error, kernels->origin, kernels->line);
    if (repeat && (!quantity_parse(axis_text(repeat, run), UNIT_COUNT, &times, error) ||
                   (times != 1 && !trace_repeat(trace, times, error))))
        return fail_at(error, repeat->origin, repeat->line);
    return true;
}

/* It takes a pass over the trace, which every run would otherwise make for itself. */
static void share_peak_blocks(const Sweep *sweep)
{
    TraceMemo *memo = sweep->trace->memo;
    const uint64_t *known = g_hash_table_lookup(sweep->peak_blocks, sweep->trace_digest.text);
    if (known) {
        memo->peak_blocks = *known;
        memo->knows_peak_blocks = true;
    } else if (memo->knows_peak_blocks) {
        g_hash_table_insert(sweep->peak_blocks, g_strdup(sweep->trace_digest.text),
                            g_memdup2(&memo->peak_blocks, sizeof memo->peak_blocks));
    }
}

static bool open_trace_of(Sweep *sweep, size_t run, GError **error)
{
    const SweepGrid *grid = sweep->grid;
    const Axis *axis = sweep_grid_axis(grid, "trace");
    if (sweep->trace && sweep->trace_number == trace_number(grid, run))
        return true;
    g_clear_pointer(&sweep->trace, trace_free);
    g_autofree char *cache =
        sweep->options.dry_run ? NULL : g_build_filename(sweep->options.folder, "traces", NULL);
    Digest digest = DIGEST(sweep->build.text, axis_text(axis, run));
    sweep->trace = trace_cache_open(cache, axis_path(axis, run), sweep->options.salvage,
                                    sweep_grid_text(grid, run, "kernels", NULL), &digest, error);
    if (!sweep->trace)
        return fail_at(error, axis->origin, axis->line);
    g_free(sweep->trace->name);
    sweep->trace->name = g_strdup(axis_text(axis, run));
    sweep->trace_number = trace_number(grid, run);
    sweep->trace_digest = DIGEST(digest.text, sweep_grid_text(grid, run, "kernels", ""),
                                 sweep_grid_text(grid, run, "repeat", ""));
    if (!select_launches(grid, run, sweep->trace, error))
        return false;
    share_peak_blocks(sweep);
    return true;
}

static Replay *build_replay(const Sweep *sweep, size_t run, atomic_uint *progress, Digest *hash,
                            GError **error)
{
    ReplayOptions options = {.setup = sweep->setup,
                             .system = sweep_grid_text(sweep->grid, run, "system", DEFAULT_SYSTEM),
                             .policy = sweep_grid_text(sweep->grid, run, "policy", DEFAULT_POLICY),
                             .check = sweep->options.check,
                             .progress = progress};
    Config *config = sweep_grid_configure(sweep->grid, sweep->setup, run, error);
    Replay *replay = config ? replay_new(sweep->trace, config, &options, error) : NULL;
    if (!replay)
        return NULL;
    share_peak_blocks(sweep);
    g_autoptr(json_t) effective = config_effective_json(config);
    g_autofree char *keys = json_dumps(effective, JSON_COMPACT);
    *hash = DIGEST(sweep->trace_digest.text, options.system, options.policy, keys,
                   options.check ? "checked" : "");
    return replay;
}

static int compare_by_trace(const void *a, const void *b, void *data)
{
    const Sweep *sweep = data;
    size_t first = trace_number(sweep->grid, *(const size_t *)a),
           second = trace_number(sweep->grid, *(const size_t *)b);
    return (first > second) - (first < second);
}

static size_t batch_run(const Batch *batch, size_t position)
{
    return g_array_index(batch->runs, size_t, position);
}

static size_t task_start(const Batch *batch, size_t task)
{
    return g_array_index(batch->task_starts, size_t, task);
}

static Batch batch_new(Sweep *sweep, const char *phase)
{
    return (Batch){.sweep = sweep,
                   .phase = phase,
                   .runs = g_array_new(FALSE, FALSE, sizeof(size_t)),
                   .task_starts = g_array_new(FALSE, FALSE, sizeof(size_t))};
}

static bool prepare_task(void *user, size_t task, GError **error)
{
    Batch *batch = user;
    return open_trace_of(batch->sweep, batch_run(batch, task_start(batch, task)), error);
}

static void show_progress(void *user, double share_done)
{
    const Batch *batch = user;
    batch->sweep->options.show_progress(batch->sweep->options.user, batch->phase, share_done);
}

static bool run_batch(Batch *batch, size_t runs_per_task, Workers workers, GError **error)
{
    Sweep *sweep = batch->sweep;
    size_t end = batch->runs->len, start = 0;
    g_array_sort_with_data(batch->runs, compare_by_trace, sweep);
    for (size_t i = 0; i < end; i++) {
        if (i && i - start < runs_per_task &&
            trace_number(sweep->grid, batch_run(batch, i)) ==
                trace_number(sweep->grid, batch_run(batch, start)))
            continue;
        start = i;
        g_array_append_val(batch->task_starts, start);
    }
    workers.count = batch->task_starts->len;
    g_array_append_val(batch->task_starts, end);
    workers.at_once = sweep->options.workers;
    workers.user = batch;
    workers.prepare = prepare_task;
    workers.tick = show_progress;
    return workers_run(&workers, error);
}

static bool check_runs(void *user, size_t task, atomic_uint *progress G_GNUC_UNUSED, GError **error)
{
    const Batch *batch = user;
    const Sweep *sweep = batch->sweep;
    for (size_t i = task_start(batch, task); i < task_start(batch, task + 1); i++) {
        PlannedRun *planned = &sweep->runs[batch_run(batch, i)];
        g_autoptr(Replay) replay =
            build_replay(sweep, batch_run(batch, i), NULL, &planned->hash, error);
        if (!replay)
            return false;
        g_autoptr(json_t) result =
            sweep->options.folder ? folder_read_result(sweep->options.folder, planned->hash.text)
                                  : NULL;
        planned->was_done = result != NULL;
    }
    return true;
}

/* Keeps the earliest failure, whichever task ends first. */
static bool finish_check(void *user, size_t task, const TaskOutcome *outcome,
                         GError **error G_GNUC_UNUSED)
{
    Batch *batch = user;
    if (!outcome->error || (batch->failure && batch->failed_task < task))
        return !batch->failure;
    size_t position = task_start(batch, task);
    while (position + 1 < task_start(batch, task + 1) &&
           *batch->sweep->runs[batch_run(batch, position)].hash.text)
        position++;
    g_autofree char *run = sweep_grid_describe_run(batch->sweep->grid, batch_run(batch, position));
    g_clear_error(&batch->failure);
    sim_error_set(&batch->failure, (SimErrorCode)outcome->error->code, "%s (in the run %s)",
                  outcome->error->message, run);
    batch->failed_task = task;
    return false;
}

bool sweep_plan(Sweep *sweep, Shard shard, GError **error)
{
    g_auto(Batch) batch = batch_new(sweep, "checking");
    for (size_t run = 0; run < sweep->grid->runs; run++)
        if (shard_of(run, shard.count) == shard.index)
            g_array_append_val(batch.runs, run);
    bool valid = run_batch(&batch, RUNS_PER_CHECKING_TASK,
                           (Workers){.work = check_runs, .finish = finish_check}, error);
    if (batch.failure)
        sim_error_set(error, (SimErrorCode)batch.failure->code, "%s", batch.failure->message);
    return valid;
}

static bool replay_one(void *user, size_t task, atomic_uint *progress, GError **error)
{
    const Batch *batch = user;
    const Sweep *sweep = batch->sweep;
    Digest hash;
    /* The process ends here, so nothing is worth freeing. */
    Replay *replay = build_replay(sweep, batch_run(batch, task), progress, &hash, error);
    if (!replay)
        return false;
    if (!g_str_equal(hash.text, sweep->runs[batch_run(batch, task)].hash.text))
        return fail_run(error, "an input changed while the sweep was running");
    json_t *result = replay_run(replay, error);
    return result && folder_write_result(sweep->options.folder, hash.text, result, error);
}

/* A folder that cannot take even this is full, and the sweep stops. */
static bool finish_replay(void *user, size_t task, const TaskOutcome *outcome, GError **error)
{
    const Batch *batch = user;
    const Sweep *sweep = batch->sweep;
    return !outcome->error || folder_write_failure(sweep->options.folder,
                                                   sweep->runs[batch_run(batch, task)].hash.text,
                                                   outcome->timed_out ? RUN_TIMED_OUT : RUN_FAILED,
                                                   outcome->error->message, error);
}

bool sweep_execute(Sweep *sweep, Shard shard, GError **error)
{
    g_auto(Batch) batch = batch_new(sweep, "running");
    g_autoptr(GHashTable) hashes = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t run = 0; run < sweep->grid->runs; run++) {
        PlannedRun *planned = &sweep->runs[run];
        if (shard_of(run, shard.count) != shard.index || planned->was_done ||
            !g_hash_table_add(hashes, planned->hash.text))
            continue;
        folder_forget_failure(sweep->options.folder, planned->hash.text);
        g_array_append_val(batch.runs, run);
    }
    g_autofree char *results = g_build_filename(sweep->options.folder, "runs", NULL);
    Workers workers = {
        .timeout_ps = sweep->grid->timeout_ps, .work = replay_one, .finish = finish_replay};
    return folder_make(results, error) && run_batch(&batch, 1, workers, error);
}
