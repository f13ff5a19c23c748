#include "cli/options.h"
#include "cli/progress.h"
#include "cli/table.h"
#include "cli/validate_papers.h"
#include "cli/verdict_table.h"
#include "sim/io/json_path.h"
#include "studies/calibrate/cross.h"
#include "studies/validate/bench.h"
#include "studies/validate/plot.h"
#include "studies/validate/verdict.h"

#include <stdio.h>

typedef struct {
    char *measurements, *only, *traces, *tolerance, *plot, *experiment;
    gboolean quick, full, cross, papers;
} Own;

static void own_clear(Own *own)
{
    g_free(own->measurements);
    g_free(own->only);
    g_free(own->traces);
    g_free(own->tolerance);
    g_free(own->plot);
    g_free(own->experiment);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Own, own_clear)

static void draw_progress(void *bar, double share_done)
{
    progress_bar_draw(bar, share_done);
}

static double *predict(const GPtrArray *rows, const BenchOptions *options, GError **error)
{
    g_autoptr(Bench) bench = bench_new(rows, options, error);
    return bench ? bench_run(bench, NULL, error) : NULL;
}

static json_t *validate(const Options *options, const Own *own, GError **error)
{
    uint64_t tolerance = 0;
    const char *usual = own->cross ? DEFAULT_CROSS_TOLERANCE : DEFAULT_TOLERANCE;
    if (!quantity_parse(own->tolerance ? own->tolerance : usual, UNIT_RATIO, &tolerance, error)) {
        fail_at(error, "--tolerance", 0);
        return NULL;
    }
    g_autoptr(Setup) setup = options_make_setup(options, error);
    g_autoptr(json_t) warnings = json_array();
    g_autoptr(GPtrArray) rows =
        setup ? measurements_read(own->measurements, false, warnings, error) : NULL;
    print_warnings(warnings);
    if (!rows || !measurements_select(
                     rows, &(Selection){own->only, options->system, own->full, own->quick}, error))
        return NULL;
    ProgressBar bar = progress_bar_new("validating");
    BenchOptions bench_options = {setup,          options->overrides, own->traces,
                                  options->check, draw_progress,      &bar};
    g_autofree double *simulated =
        (own->cross ? cross_predict : predict)(rows, &bench_options, error);
    progress_bar_erase(&bar);
    return simulated ? verdict_json(rows, simulated,
                                    (Judging){(double)tolerance / MILLIONTHS, own->cross,
                                              own->only && !own->measurements && !own->tolerance &&
                                                  !own->cross})
                     : NULL;
}

static void print_verdict(const json_t *verdict)
{
    print_verdict_rows(verdict);
    putchar('\n');
    print_verdict_summary(verdict);
    const json_t *failures = json_at(verdict, "summary.failures");
    g_autoptr(Table) table = table_new("|");
    for (size_t i = 0; i < json_array_size(failures); i++) {
        table_add(table, "FAILED");
        table_add(table, "%s", json_string_value(json_array_get(failures, i)));
    }
    table_print(table);
}

static int run(int argc, char **argv, GError **error)
{
    g_auto(Options) options = {0};
    g_auto(Own) own = {0};
    const GOptionEntry entries[] = {
        {"measurements", 0, 0, G_OPTION_ARG_FILENAME, &own.measurements,
         "Your own measurements, in place of the built-in ones", "FILE.csv"},
        {"only", 0, 0, G_OPTION_ARG_FILENAME, &own.only,
         "Only the cases or systems that match, such as 'ac922_read*'", "PATTERN"},
        {"quick", 0, 0, G_OPTION_ARG_NONE, &own.quick, "Leave out the rows marked slow", NULL},
        {"full", 0, 0, G_OPTION_ARG_NONE, &own.full,
         "Run the programs of many GiB at their real size, not shrunk; takes long", NULL},
        {"cross", 0, 0, G_OPTION_ARG_NONE, &own.cross,
         "Predict each program with parameters fitted without it", NULL},
        {"papers", 0, 0, G_OPTION_ARG_NONE, &own.papers,
         "Replay published designs' own experiments instead; --only then names a design", NULL},
        {"experiment", 0, 0, G_OPTION_ARG_FILENAME, &own.experiment,
         "As --papers, with your own claims", "FILE.ini"},
        {"traces", 0, 0, G_OPTION_ARG_FILENAME, &own.traces,
         "A folder with the trace files that rows name", "FOLDER"},
        {"tolerance", 0, 0, G_OPTION_ARG_FILENAME, &own.tolerance,
         "For the median error of predicted times; default " DEFAULT_TOLERANCE
         ", or " DEFAULT_CROSS_TOLERANCE " with --cross",
         "PERCENT%"},
        {"plot", 0, 0, G_OPTION_ARG_FILENAME, &own.plot, "Draw simulated against measured times",
         "FILE.svg"},
        {0},
    };
    if (!options_parse(&options, &validate_command,
                       WITH_JSON | WITH_SIMULATION | WITHOUT_DEFAULT_PRESETS, entries, 0, argc,
                       argv, error))
        return SIM_ERROR_INPUT;
    if (own.papers || own.experiment) {
        if (own.measurements || own.cross || own.traces || own.plot)
            return fail_input(error, "--measurements, --cross, --traces and --plot are about real "
                                     "hardware, and do not go with --papers or --experiment");
        return validate_papers(
            &options, &(PaperRequest){own.experiment, own.only, own.tolerance, own.quick, own.full},
            error);
    }
    if (options.policy)
        return fail_input(error, "--policy does not apply: each row names the driver it ran under");
    if (own.quick && own.full)
        return fail_input(error, "give --quick or --full, not both");
    g_autoptr(json_t) verdict = validate(&options, &own, error);
    if (!verdict)
        return SIM_ERROR_RUN;
    if (options_want_text(&options) && g_strcmp0(own.plot, "-") != 0)
        print_verdict(verdict);
    if (options_write_json(&options, verdict, error) && own.plot)
        plot_write(own.plot, json_object_get(verdict, "rows"), error);
    return json_is_true(json_at(verdict, "summary.passed")) ? STATUS_DONE : STATUS_DIFFERENT;
}

const Command validate_command = {"validate", "",
                                  "Compare the model with measurements of real hardware", run};
