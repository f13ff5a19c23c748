#include "cli/options.h"
#include "cli/progress.h"
#include "cli/table.h"
#include "sim/cores.h"
#include "sim/io/json_path.h"
#include "studies/sweep/slurm.h"
#include "studies/sweep/workers.h"

#include <string.h>

enum { FAILURES_LISTED = 20 };

typedef struct {
    char *folder, *shard, *slurm_task, *timeout;
    int jobs, slurm_tasks;
    gboolean dry_run, gather, slurm;
    GStrv sbatch_options, arguments;
} Flags;

static void flags_clear(Flags *flags)
{
    g_free(flags->folder);
    g_free(flags->shard);
    g_free(flags->slurm_task);
    g_free(flags->timeout);
    g_strfreev(flags->sbatch_options);
    g_strfreev(flags->arguments);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)

static void show_progress(void *user, const char *phase, double share_done)
{
    ProgressBar *bar = user;
    if (bar->label != phase) {
        progress_bar_erase(bar);
        *bar = progress_bar_new(phase);
    }
    progress_bar_draw(bar, share_done);
}

static bool parse_shard(const char *text, Shard *shard, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text ? text : "1/1", "/", 2);
    guint64 index = 0, count = 0;
    if (g_strv_length(parts) != 2 ||
        !g_ascii_string_to_unsigned(parts[1], 10, 1, G_MAXINT, &count, NULL) ||
        !g_ascii_string_to_unsigned(parts[0], 10, 1, count, &index, NULL))
        return fail_input(error, "--shard: expected I/N with I from 1 to N, not '%.80s'", text);
    *shard = (Shard){index - 1, count};
    return true;
}

static bool check_flags(const Flags *flags, GError **error)
{
    if (!flags->dry_run && (!flags->folder || !*flags->folder))
        return fail_input(error, "-o DIR must name the folder for the results");
    if (flags->jobs != -1 && (flags->jobs < 1 || flags->jobs > MOST_WORKERS))
        return fail_input(error, "-j takes 1 to %d", MOST_WORKERS);
    if (flags->slurm_tasks < 0)
        return fail_input(error, "--slurm-tasks takes a positive number");
    if (flags->slurm && flags->shard)
        return fail_input(error, "--slurm makes its own shards, and takes no --shard");
    if (!flags->slurm && (flags->sbatch_options || flags->slurm_tasks))
        return fail_input(error, "--sbatch and --slurm-tasks need --slurm");
    return true;
}

static unsigned count_workers(const Flags *flags)
{
    const char *granted = g_getenv("SLURM_CPUS_PER_TASK");
    if (flags->slurm_task)
        return (unsigned)CLAMP(granted ? g_ascii_strtoull(granted, NULL, 10) : 1, 1, MOST_WORKERS);
    return flags->jobs > 0 && !flags->slurm ? (unsigned)flags->jobs : usable_cores();
}

static void print_grid(const Sweep *sweep, const json_t *runs, Shard shard)
{
    const GPtrArray *axes = sweep->grid->axes;
    g_autoptr(GString) headings = g_string_new(NULL);
    for (guint i = 0; i < axes->len; i++)
        g_string_append_printf(headings, "%s|", ((const Axis *)axes->pdata[i])->name);
    g_autoptr(Table) table = table_new(g_string_append(headings, "status")->str);
    for (size_t run = 0; run < sweep->grid->runs; run++) {
        if (shard_of(run, shard.count) != shard.index)
            continue;
        for (guint i = 0; i < axes->len; i++)
            table_add(table, "%s", axis_text(axes->pdata[i], run));
        table_add(table, "%s", json_text_at(json_array_get(runs, run), "status"));
    }
    table_print(table);
}

typedef struct {
    size_t runs, reused, done, failed, pending, elsewhere;
} Tally;

static Tally count_runs(const Sweep *sweep, const json_t *runs, Shard shard)
{
    Tally tally = {0};
    for (size_t run = 0; run < sweep->grid->runs; run++) {
        const json_t *entry = json_array_get(runs, run);
        bool is_ok = !strcmp(json_text_at(entry, "status"), run_status_names[RUN_OK]);
        if (shard_of(run, shard.count) != shard.index) {
            tally.elsewhere += !is_ok;
            continue;
        }
        tally.runs++;
        if (sweep->runs[run].was_done)
            tally.reused++;
        else if (is_ok)
            tally.done++;
        else if (json_object_get(entry, "error"))
            tally.failed++;
        else
            tally.pending++;
    }
    return tally;
}

static void print_failures(const Sweep *sweep, const json_t *runs, Shard shard)
{
    g_autoptr(json_t) messages = json_array();
    for (size_t run = 0; run < sweep->grid->runs && json_array_size(messages) < FAILURES_LISTED;
         run++) {
        const char *cause = json_text_or(json_array_get(runs, run), "error", "");
        g_autofree char *name = *cause ? sweep_grid_describe_run(sweep->grid, run) : NULL;
        if (name && shard_of(run, shard.count) == shard.index)
            json_array_append_new(messages, json_sprintf("%s failed: %s", name, cause));
    }
    print_warnings(messages);
}

static int conclude(const Sweep *sweep, const json_t *runs, Shard shard, const Flags *flags,
                    bool with_text, GError **error)
{
    Tally tally = count_runs(sweep, runs, shard);
    if (flags->dry_run) {
        if (with_text) {
            print_grid(sweep, runs, shard);
            printf("\n%zu runs, of which %zu have a result\n", tally.runs, tally.reused);
        }
        return STATUS_DONE;
    }
    if (with_text)
        printf("%zu runs: %zu simulated, %zu reused, %zu failed; wrote %s/results.csv\n",
               tally.runs, tally.done, tally.reused, tally.failed, flags->folder);
    if (with_text && tally.elsewhere)
        printf("%zu runs of other shards have no result yet\n", tally.elsewhere);
    print_failures(sweep, runs, shard);
    if (tally.pending && flags->slurm)
        fail_run(error,
                 "%zu runs were not finished; the tasks' logs are in %s/slurm, and the same "
                 "command submits what is missing",
                 tally.pending, flags->folder);
    else if (tally.failed || tally.pending)
        fail_run(error, "%zu of %zu runs have no result; the same command%s tries them again",
                 tally.failed + tally.pending, tally.runs,
                 flags->gather ? " without --gather" : "");
    return STATUS_DONE;
}

static bool execute(Sweep *sweep, Shard shard, const Flags *flags, GError **error)
{
    SlurmOptions slurm = {flags->arguments, flags->sbatch_options, (size_t)flags->slurm_tasks,
                          (unsigned)MAX(flags->jobs, 0)};
    /* A task has one of perhaps a thousand shards of a grid that its submitter checked. */
    if (flags->slurm_task)
        return sweep_plan(sweep, shard, error) && sweep_execute(sweep, shard, error);
    if (!sweep_plan(sweep, WHOLE_GRID, error))
        return false;
    if (flags->dry_run || flags->gather)
        return true;
    return flags->slurm ? slurm_execute(sweep, &slurm, error) : sweep_execute(sweep, shard, error);
}

static SweepGrid *read_grid(const Options *options, const Flags *flags, GError **error)
{
    GridChanges changes = {options->system, options->policy,    options->kernels,
                           options->repeat, options->overrides, options->plugins};
    g_autoptr(SweepGrid) grid = sweep_grid_read(options->operands[0], &changes, error);
    if (grid && flags->timeout &&
        !quantity_parse(flags->timeout, UNIT_TIME, &grid->timeout_ps, error)) {
        fail_at(error, "--timeout", 0);
        return NULL;
    }
    return g_steal_pointer(&grid);
}

static int run_sweep(const Options *options, const Flags *flags, GError **error)
{
    Shard shard;
    if (!check_flags(flags, error) ||
        !parse_shard(flags->slurm_task ? flags->slurm_task : flags->shard, &shard, error))
        return SIM_ERROR_INPUT;
    g_autoptr(SweepGrid) grid = read_grid(options, flags, error);
    g_autoptr(json_t) doubts = grid ? warnings_json(&grid->warnings) : NULL;
    print_warnings(doubts);
    g_autoptr(Setup) setup = setup_new();
    setup->on_assumption = print_warning_once;
    ProgressBar bar = {0};
    SweepOptions sweep_options = {
        flags->folder,  count_workers(flags), options->check, options->salvage,
        flags->dry_run, flags->gather,        show_progress,  &bar};
    g_autoptr(Sweep) sweep = grid ? sweep_new(grid, setup, &sweep_options, error) : NULL;
    g_autoptr(json_t) index = sweep && execute(sweep, shard, flags, error) && !flags->slurm_task
                                  ? sweep_gather(sweep, error)
                                  : NULL;
    progress_bar_erase(&bar);
    g_autoptr(json_t) warnings = sweep ? warnings_json(sweep->warnings) : NULL;
    print_warnings(warnings);
    if (!index || !options_write_json(options, index, error))
        return STATUS_DONE;
    return conclude(sweep, json_object_get(index, "runs"), shard, flags, options_want_text(options),
                    error);
}

static int run(int argc, char **argv, GError **error)
{
    g_auto(Options) options = {0};
    g_auto(Flags) flags = {.jobs = -1, .arguments = g_strdupv(argv + 1)};
    const GOptionEntry own[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &flags.folder,
         "The folder for the results; those already there are kept", "DIR"},
        {"jobs", 'j', 0, G_OPTION_ARG_INT, &flags.jobs,
         "Runs at once; default: the cores. With --slurm, tasks at once", "N"},
        {"timeout", 0, 0, G_OPTION_ARG_FILENAME, &flags.timeout,
         "Give up on a run after this much wall-clock time, such as 600s", "TIME"},
        {"dry-run", 0, 0, G_OPTION_ARG_NONE, &flags.dry_run, "Check and list the runs", NULL},
        {"gather", 0, 0, G_OPTION_ARG_NONE, &flags.gather,
         "Write results.csv from the results that exist, running nothing", NULL},
        {"shard", 0, 0, G_OPTION_ARG_FILENAME, &flags.shard,
         "Run part I of N of the grid, counting from 1", "I/N"},
        {"slurm", 0, 0, G_OPTION_ARG_NONE, &flags.slurm,
         "Submit a Slurm job array, wait for it and gather", NULL},
        {"sbatch", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags.sbatch_options,
         "Pass these options to sbatch", "'OPTIONS'"},
        {"slurm-tasks", 0, 0, G_OPTION_ARG_INT, &flags.slurm_tasks,
         "Use at most N array tasks; default: the cluster's limit", "N"},
        {SLURM_TASK_OPTION, 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &flags.slurm_task, NULL,
         NULL},
        {0},
    };
    return options_parse(&options, &sweep_command,
                         WITH_JSON | WITH_TRACE | WITH_SIMULATION | WITHOUT_DEFAULT_PRESETS |
                             WRITES_FOLDER,
                         own, 1, argc, argv, error)
               ? run_sweep(&options, &flags, error)
               : SIM_ERROR_INPUT;
}

const Command sweep_command = {"sweep", "SWEEP.ini -o DIR",
                               "Run a grid of replays, here or on a Slurm cluster", run};
