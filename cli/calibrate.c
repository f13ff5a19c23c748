#include "studies/calibrate/calibrate.h"

#include "cli/options.h"
#include "cli/progress.h"
#include "cli/table.h"
#include "cli/verdict_table.h"
#include "sim/io/json_path.h"
#include "sim/io/output_file.h"
#include "studies/calibrate/system_file.h"

#include <string.h>

static void draw_progress(void *bar, double share_done)
{
    progress_bar_draw(bar, share_done);
}

static void print_calibration(const json_t *calibration)
{
    print_verdict_rows(calibration);
    putchar('\n');
    print_verdict_summary(calibration);
    putchar('\n');
    const json_t *parameters = json_object_get(calibration, "parameters");
    g_autoptr(Table) table = table_new("key|>before|>after");
    for (size_t i = 0; i < json_array_size(parameters); i++) {
        table_add(table, "%s", json_text_at(json_array_get(parameters, i), "key"));
        table_add(table, "%s", json_text_at(json_array_get(parameters, i), "before"));
        table_add(table, "%s", json_text_at(json_array_get(parameters, i), "after"));
    }
    table_print(table);
}

static json_t *calibrate_into(OutputFile *file, const Options *options, const char *keys,
                              const char *only, const char *traces, GError **error)
{
    g_autoptr(Setup) setup = options_make_setup(options, error);
    g_autoptr(json_t) warnings = json_array();
    g_autoptr(GPtrArray) rows =
        setup ? measurements_read(options->operands[0], true, warnings, error) : NULL;
    print_warnings(warnings);
    if (!rows ||
        !measurements_select(rows, &(Selection){.pattern = only, .system = options->system}, error))
        return NULL;
    ProgressBar bar = progress_bar_new("fitting");
    BenchOptions bench_options = {setup,          options->overrides, traces,
                                  options->check, draw_progress,      &bar};
    g_autoptr(json_t) calibration = calibrate(rows, keys, &bench_options, error);
    progress_bar_erase(&bar);
    const Measurement *row = rows->pdata[0];
    bool written = calibration &&
                   system_file_write(file->stream, calibration, setup, row->system,
                                     options->overrides, error) &&
                   output_file_commit(file, error);
    return written ? g_steal_pointer(&calibration) : NULL;
}

static int run(int argc, char **argv, GError **error)
{
    g_auto(Options) options = {0};
    g_autofree char *keys = NULL, *output = NULL, *only = NULL, *traces = NULL;
    const GOptionEntry own[] = {
        {"fit", 0, 0, G_OPTION_ARG_FILENAME, &keys, "The keys to fit ('umsim list keys')",
         "KEY,KEY..."},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "The system file to write", "FILE.ini"},
        {"only", 0, 0, G_OPTION_ARG_FILENAME, &only, "Only the cases that match, with * and ?",
         "PATTERN"},
        {"traces", 0, 0, G_OPTION_ARG_FILENAME, &traces,
         "A folder with the trace files that rows name", "FOLDER"},
        {0},
    };
    if (!options_parse(&options, &calibrate_command,
                       WITH_JSON | WITH_SIMULATION | WITHOUT_DEFAULT_PRESETS, own, 1, argc, argv,
                       error))
        return SIM_ERROR_INPUT;
    if (!keys || !output)
        return fail_input(error, "usage: umsim calibrate MEASUREMENTS.csv --system NAME|FILE "
                                 "--fit KEY,KEY... -o NEW.ini");
    if (options.policy)
        return fail_input(error, "--policy does not apply: each row names the driver it ran under");
    g_autoptr(OutputFile) file = output_file_open(output, error);
    g_autoptr(json_t) calibration =
        file ? calibrate_into(file, &options, keys, only, traces, error) : NULL;
    if (!calibration)
        return SIM_ERROR_RUN;
    if (options_want_text(&options) && strcmp(output, "-") != 0)
        print_calibration(calibration);
    print_warnings(json_object_get(calibration, "warnings"));
    options_write_json(&options, calibration, error);
    return STATUS_DONE;
}

const Command calibrate_command = {"calibrate", "FILE.csv",
                                   "Fit keys of a system to measurements, and write it anew", run};
