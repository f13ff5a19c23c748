#include "studies/tune/tune.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "cli/table.h"
#include "sim/cores.h"
#include "sim/io/json_path.h"
#include "sim/io/output_file.h"
#include "studies/sweep/workers.h"

#include <string.h>

typedef struct {
    char *preset_path, *timeout;
    GStrv parameters;
    int budget, jobs;
} Flags;

static void flags_clear(Flags *flags)
{
    g_free(flags->preset_path);
    g_free(flags->timeout);
    g_strfreev(flags->parameters);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)

static void show_progress(void *bar, double share_done)
{
    progress_bar_draw(bar, share_done);
}

static void print_parameters(const json_t *parameters)
{
    g_autoptr(Table) table = table_new("parameter|>start|>best|searched");
    for (size_t i = 0; i < json_array_size(parameters); i++) {
        const json_t *parameter = json_array_get(parameters, i),
                     *candidates = json_object_get(parameter, "candidates");
        const char *start = json_text_at(parameter, "start"),
                   *best = json_text_at(parameter, "best");
        size_t count = json_array_size(candidates);
        table_add(table, "%s", json_text_at(parameter, "key"));
        table_add(table, "%s", start);
        table_add(table, "%s", strcmp(start, best) ? best : "same");
        table_add(table, "%s to %s (%zu values)", json_text_at(candidates, "0"),
                  json_string_value(json_array_get(candidates, count - 1)), count);
    }
    table_print(table);
}

static void print_confirmation(const json_t *confirmation)
{
    const json_t *speedups = json_at(confirmation, "speedups");
    double least = G_MAXDOUBLE, most = 0;
    for (size_t i = 0; i < json_array_size(speedups); i++) {
        least = MIN(least, json_number_value(json_array_get(speedups, i)));
        most = MAX(most, json_number_value(json_array_get(speedups, i)));
    }
    printf("\nWith %zu other seeds, the fastest trial's values gave %.3fx to %.3fx%s.",
           json_array_size(speedups), least, most,
           json_is_true(json_at(confirmation, "holds"))
               ? ""
               : ". Its gain was luck, so the start is kept");
}

static void print_outcome(const json_t *outcome, const char *preset_path)
{
    print_parameters(json_object_get(outcome, "parameters"));
    const json_t *traces = json_object_get(outcome, "traces");
    g_autoptr(Table) table = table_new("trace|>start|>tuned|>speed-up");
    for (size_t i = 0; i < json_array_size(traces); i++) {
        const json_t *trace = json_array_get(traces, i);
        double before = json_number_at(trace, "baseline_time_ns"),
               after = json_number_at(trace, "tuned_time_ns");
        table_add(table, "%s", json_text_at(trace, "name"));
        table_add_quantity(table, before * PS_PER_NS, UNIT_TIME);
        table_add_quantity(table, after * PS_PER_NS, UNIT_TIME);
        table_add(table, "%.2fx", after > 0 ? before / after : 1);
    }
    putchar('\n');
    table_print(table);
    if (json_at(outcome, "confirmation"))
        print_confirmation(json_at(outcome, "confirmation"));
    printf("\nSpeed-up %.3fx after %.0f runs. ", json_number_at(outcome, "speedup"),
           json_number_at(outcome, "runs"));
    if (g_str_equal(json_text_at(outcome, "fidelity"), "fast"))
        printf("They were fast replays%s. ",
               g_str_equal(json_text_or(outcome, "confirmation.fidelity", ""), "detailed")
                   ? ", and the other seeds' detailed"
                   : "");
    if (preset_path)
        printf("Wrote %s, for --policy.\n", preset_path);
    else
        puts("-o FILE.ini writes the preset.");
}

static void warn_of_failures(const json_t *trials)
{
    size_t failures = 0;
    const char *cause = NULL;
    for (size_t i = json_array_size(trials); i-- > 0;) {
        const json_t *error = json_object_get(json_array_get(trials, i), "error");
        failures += error != NULL;
        cause = error ? json_string_value(error) : cause;
    }
    g_autoptr(json_t) warnings = json_array();
    if (cause)
        json_array_append_new(warnings, json_sprintf("%zu of %zu trials failed; the first: %s",
                                                     failures, json_array_size(trials), cause));
    print_warnings(warnings);
}

static bool read_flags(const Flags *flags, guint traces, Tuning *tuning, GError **error)
{
    if (flags->jobs < 1 || flags->jobs > MOST_WORKERS)
        return fail_input(error, "-j takes 1 to %d", MOST_WORKERS);
    if (flags->budget != G_MININT && flags->budget < 2 * (int)traces)
        return fail_input(error, "--budget must allow two runs of each trace, so at least %u",
                          2 * traces);
    tuning->most_runs =
        flags->budget > 0 ? (size_t)flags->budget : (size_t)TUNE_USUAL_RUNS_PER_TRACE * traces;
    tuning->workers = (unsigned)flags->jobs;
    tuning->parameters = flags->parameters;
    return !flags->timeout ||
           quantity_parse(flags->timeout, UNIT_TIME, &tuning->timeout_ps, error) ||
           fail_at(error, "--timeout", 0);
}

static bool open_traces(const Options *options, GPtrArray *traces, GError **error)
{
    for (char **source = options->operands; *source; source++) {
        Trace *trace = options_open_trace(options, *source, error);
        if (!trace)
            return false;
        g_ptr_array_add(traces, trace);
    }
    return true;
}

static bool run_tuning(const Options *options, const Flags *flags, GError **error)
{
    g_autoptr(Setup) setup = options_make_setup(options, error);
    g_autoptr(GPtrArray) traces = g_ptr_array_new_with_free_func((GDestroyNotify)trace_free);
    ProgressBar bar = progress_bar_new("tuning");
    Tuning tuning = {setup,
                     options->system,
                     options->policy,
                     options->overrides,
                     traces,
                     .check = options->check,
                     .show_progress = show_progress,
                     .user = &bar};
    if (!setup || !read_flags(flags, g_strv_length(options->operands), &tuning, error))
        return false;
    g_autoptr(OutputFile) preset =
        flags->preset_path ? output_file_open(flags->preset_path, error) : NULL;
    if ((flags->preset_path && !preset) || !open_traces(options, traces, error))
        return false;
    g_autoptr(json_t) outcome = tune(&tuning, error);
    progress_bar_erase(&bar);
    if (!outcome || (preset && !(tuned_preset_write(&tuning, outcome, preset->stream, error) &&
                                 output_file_commit(preset, error))))
        return false;
    if (options_want_text(options) && g_strcmp0(flags->preset_path, "-") != 0)
        print_outcome(outcome, flags->preset_path);
    warn_of_failures(json_object_get(outcome, "trials"));
    return options_write_json(options, outcome, error);
}

static int run(int argc, char **argv, GError **error)
{
    g_auto(Options) options = {0};
    g_auto(Flags) flags = {.budget = G_MININT, .jobs = (int)MIN(usable_cores(), MOST_WORKERS)};
    const GOptionEntry own[] = {
        {"param", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags.parameters,
         "Vary this key, over LOW..HIGH or A,B,C; default: all of the policy's", "KEY[=VALUES]"},
        {"budget", 0, 0, G_OPTION_ARG_INT, &flags.budget,
         "Make at most N runs; default 60 for each trace", "N"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &flags.preset_path,
         "Write the best values as a policy preset", "FILE.ini"},
        {"jobs", 'j', 0, G_OPTION_ARG_INT, &flags.jobs, "Runs at once; default: the cores", "N"},
        {"timeout", 0, 0, G_OPTION_ARG_FILENAME, &flags.timeout,
         "Give up on values whose run takes more wall-clock time than this", "TIME"},
        {0},
    };
    return options_parse(&options, &tune_command,
                         WITH_JSON | WITH_TRACE | WITH_SIMULATION | WITH_MORE_OPERANDS, own, 1,
                         argc, argv, error) &&
                   run_tuning(&options, &flags, error)
               ? STATUS_DONE
               : SIM_ERROR_INPUT;
}

const Command tune_command = {"tune", "TRACE...",
                              "Search a policy's parameters for the shortest time", run};
