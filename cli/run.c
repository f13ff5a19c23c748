#include "cli/heap.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "cli/run_table.h"
#include "cli/table.h"
#include "models/replay/batch.h"
#include "models/replay/replay.h"
#include "sim/cores.h"
#include "sim/io/output_file.h"
#include "studies/advise/hints.h"

#include <string.h>

/* The replays of one trace under each policy. */
typedef struct {
    GPtrArray *replays;
    json_t **results;
    atomic_uint *progress;
    ProgressBar bar;
} Runs;

static bool run_one(void *user, size_t index, GError **error)
{
    Runs *runs = user;
    runs->results[index] = replay_run(runs->replays->pdata[index], error);
    return runs->results[index];
}

static void draw_progress(void *user, size_t finished G_GNUC_UNUSED)
{
    Runs *runs = user;
    double sum = 0;
    for (guint i = 0; i < runs->replays->len; i++)
        sum += atomic_load(&runs->progress[i]);
    progress_bar_draw(&runs->bar, sum / runs->replays->len / PROGRESS_DONE);
}

static json_t *run_all(GPtrArray *replays, atomic_uint *progress, bool is_serial, GError **error)
{
    g_autofree json_t **each = g_new0(json_t *, replays->len);
    Runs runs = {replays, each, progress, progress_bar_new("replaying")};
    bool all_ran =
        batch_run(&(Batch){replays->len, run_one, draw_progress, &runs, is_serial}, error);
    progress_bar_erase(&runs.bar);
    g_autoptr(json_t) results = json_array();
    for (guint i = 0; i < replays->len; i++)
        json_array_append_new(results, each[i]);
    return all_ran ? g_steal_pointer(&results) : NULL;
}

/* Configurations come first, so that a typing mistake is refused before a long trace is read. */
static json_t *replay_each(const Options *options, char **policies, const Hints *hints,
                           Timeline *timeline, GError **error)
{
    g_autoptr(Setup) setup = options_make_setup(options, error);
    if (!setup)
        return NULL;
    guint count = g_strv_length(policies);
    g_autoptr(GPtrArray) configs = g_ptr_array_new_with_free_func((GDestroyNotify)config_free);
    for (guint i = 0; i < count; i++) {
        Config *config =
            setup_configure(setup, options->system, policies[i], options->overrides, error);
        if (!config)
            return NULL;
        g_ptr_array_add(configs, config);
    }
    g_autoptr(Trace) trace = options_open_trace(options, options->operands[0], error);
    if (!trace || (hints && !hints_apply(hints, trace, error)))
        return NULL;
    trace->reads_ahead = count < usable_cores();
    g_autofree atomic_uint *shares = g_new0(atomic_uint, count);
    g_autoptr(GPtrArray) replays = g_ptr_array_new_with_free_func((GDestroyNotify)replay_free);
    for (guint i = 0; i < count; i++) {
        ReplayOptions replay_options = {
            setup,    options->system, policies[i],           options->check,
            timeline, &shares[i],      .uses_all_cores = true};
        Replay *replay =
            replay_new(trace, g_ptr_array_steal_index(configs, 0), &replay_options, error);
        if (!replay)
            return NULL;
        g_ptr_array_add(replays, replay);
    }
    return run_all(replays, shares, timeline != NULL, error);
}

static json_t *replay_with_timeline(const Options *options, char **policies, const Hints *hints,
                                    const char *path, GError **error)
{
    g_autoptr(OutputFile) file = output_file_open(path, error);
    if (!file)
        return NULL;
    Timeline *timeline = timeline_new(file->stream);
    g_autoptr(json_t) results = replay_each(options, policies, hints, timeline, error);
    timeline_free(timeline);
    return results && output_file_commit(file, error) ? g_steal_pointer(&results) : NULL;
}

static int run(int argc, char **argv, GError **error)
{
    g_auto(Options) options = {0};
    g_autofree char *timeline_path = NULL, *hints_path = NULL;
    const GOptionEntry own[] = {
        {"timeline", 0, 0, G_OPTION_ARG_FILENAME, &timeline_path,
         "Write kernels, fault batches and copies as Chrome trace JSON, for Perfetto", "FILE"},
        {"hints", 0, 0, G_OPTION_ARG_FILENAME, &hints_path,
         "Apply the hints that 'umsim advise --hints-out' wrote", "FILE"},
        {0},
    };
    if (!options_parse(&options, &run_command, WITH_JSON | WITH_TRACE | WITH_SIMULATION, own, 1,
                       argc, argv, error))
        return SIM_ERROR_INPUT;
    bool timeline_is_output = !g_strcmp0(timeline_path, "-");
    g_auto(GStrv) policies = options_policies(&options, error);
    if (!policies)
        return SIM_ERROR_INPUT;
    if (!policies[1])
        heap_use_huge_pages();
    g_autoptr(Hints) hints = hints_path ? hints_read(hints_path, error) : NULL;
    if (hints_path && !hints)
        return SIM_ERROR_INPUT;
    if (hints)
        hints_configure(hints, options.overrides);
    g_autoptr(json_t) results =
        timeline_path ? replay_with_timeline(&options, policies, hints, timeline_path, error)
                      : replay_each(&options, policies, hints, NULL, error);
    if (!results)
        return SIM_ERROR_RUN;
    if (options_want_text(&options) && !timeline_is_output)
        print_run_table(results);
    options_report_results(&options, results, error);
    return STATUS_DONE;
}

const Command run_command = {"run", "TRACE",
                             "Replay a trace; with --policy a,b,c, under each, side by side", run};
