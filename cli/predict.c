#include "cli/subject.h"
#include "cli/table.h"
#include "models/analytic/kernel/prediction.h"
#include "sim/io/csv_reader.h"
#include "sim/io/json_path.h"
#include "studies/predict/observations.h"

#include <string.h>

enum { MOST_KERNEL_ROWS = 24 };

static const char *const models[] = {"bsp_fitted", "bsp", "linear", "support_vector",
                                     "random_forest"};
#define MODEL_HEADINGS ">BSP, own lambda|>BSP|>linear|>support vector|>random forest"

static void add_time(Table *table, const json_t *object, const char *path)
{
    if (json_number_or(object, path, 0) > 0)
        table_add_quantity(table, json_number_or(object, path, 0) * PS_PER_NS, UNIT_TIME);
    else
        table_add(table, "-");
}

static void add_errors(Table *table, const char *name, const json_t *scored)
{
    table_add(table, "%.40s", name);
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        const json_t *error = json_at(json_at(scored, "mean_errors"), models[i]);
        if (error)
            table_add_share(table, json_number_value(error), 1);
        else
            table_add(table, "-");
    }
}

static void print_learning(const json_t *learned)
{
    printf("%s: mean errors on each machine, of models trained on the others\n\n",
           json_text_at(learned, "source"));
    g_autoptr(Table) errors = table_new("held out|" MODEL_HEADINGS);
    const json_t *machines = json_at(learned, "machines"), *asked = json_at(learned, "predictions");
    for (size_t i = 0; i < json_array_size(machines); i++)
        add_errors(errors, json_text_at(json_array_get(machines, i), "name"),
                   json_array_get(machines, i));
    add_errors(errors, "all", learned);
    table_print(errors);
    if (!json_array_size(asked))
        return;
    putchar('\n');
    g_autoptr(Table) times = table_new("predicted|on|" MODEL_HEADINGS);
    for (size_t i = 0; i < json_array_size(asked); i++) {
        const json_t *row = json_array_get(asked, i);
        if (json_number_or(row, "line", 0) > 0)
            table_add(times, "%.40s (line %.0f)", json_text_at(row, "group"),
                      json_number_or(row, "line", 0));
        else
            table_add(times, "job time under %.40s", json_text_at(row, "group"));
        table_add(times, "%.40s", json_text_at(row, "machine"));
        for (size_t model = 0; model < G_N_ELEMENTS(models); model++)
            add_time(times, json_at(row, "times_ns"), models[model]);
    }
    table_print(times);
}

static void print_stencil(const json_t *stencil)
{
    printf("\nIf %.40s is a %.0fD stencil of radius %.0f, its %.0f steps take:\n\n",
           json_text_at(stencil, "kernel"), json_number_at(stencil, "dimensions"),
           json_number_at(stencil, "radius"), json_number_at(stencil, "steps"));
    g_autoptr(Table) table = table_new("execution|>time|at best");
    table_add(table, "a launch for each step");
    add_time(table, stencil, "plain_time_ns");
    table_add(table, "-");
    table_add(table, "PERKS");
    add_time(table, stencil, "perks.time_ns");
    table_add(table, "%.0f%% cached", 100 * json_number_at(stencil, "perks.cached_share"));
    table_add(table, "EBISU");
    add_time(table, stencil, "ebisu.time_ns");
    table_add(table, "depth %.0f", json_number_at(stencil, "ebisu.depth"));
    table_print(table);
}

static void print_prediction(const json_t *prediction)
{
    printf("%s: kernel times on %s, with the data in GPU memory\n\n",
           json_text_at(prediction, "trace.name"), json_text_at(prediction, "system"));
    g_autoptr(Table) table =
        table_new("kernel|>as captured|>BSP|>multiplicity model|>launches|>lambda|"
                  "from|>loads per SM|>conflicts|bound by");
    const json_t *kernels = json_at(prediction, "kernels");
    size_t shown = MIN(json_array_size(kernels), MOST_KERNEL_ROWS);
    for (size_t i = 0; i <= shown; i++) {
        const json_t *kernel = i < shown ? json_array_get(kernels, i) : prediction;
        table_add(table, "%.40s", i < shown ? json_text_at(kernel, "name") : "all");
        add_time(table, kernel, "measured_ns");
        add_time(table, kernel, "bsp.time_ns");
        add_time(table, kernel, "multiplicity.time_ns");
        if (i == shown) {
            for (int cell = 0; cell < 6; cell++)
                table_add(table, "%s", "");
            break;
        }
        table_add_count(table, json_number_at(kernel, "launches"));
        table_add(table, "%.3g", json_number_at(kernel, "bsp.lambda"));
        table_add(table, "%s", json_text_at(kernel, "bsp.lambda_source"));
        table_add(table, "%.1f", json_number_at(kernel, "multiplicity.loads_per_sm"));
        table_add(table, "%.2f", json_number_at(kernel, "multiplicity.bank_conflicts"));
        table_add(table, "%s", json_text_at(kernel, "multiplicity.bound"));
    }
    table_print(table);
    if (shown < json_array_size(kernels))
        printf("... with %zu more kernels, which --json lists\n", json_array_size(kernels) - shown);
    if (json_at(prediction, "stencil"))
        print_stencil(json_at(prediction, "stencil"));
    if (json_at(prediction, "learned")) {
        putchar('\n');
        print_learning(json_at(prediction, "learned"));
    }
}

/* The analytic models know the GPUs and their links, and nothing of paging. */
static bool key_has_effect(const char *key, const Observations *runs)
{
    return g_regex_match_simple("^(gpu\\.(?!(memory|page_size)$)|cache\\.|link\\.|topology\\.|"
                                "system\\.|run\\.(gpus|spread)$)",
                                key, 0, 0) ||
           (runs && g_ptr_array_find_with_equal_func(runs->features, key, g_str_equal, NULL));
}

static void warn_if_idle(json_t *warnings, bool is_given, const char *option, const char *reason)
{
    g_autofree char *name = g_utf8_make_valid(option, -1);
    if (is_given)
        json_array_append_new(warnings, json_sprintf("%s has no effect: %s", name, reason));
}

static void warn_of_idle_keys(json_t *warnings, const Options *options, const Setup *setup,
                              const Observations *runs)
{
    const char *reason = runs ? "neither the analytic models nor those of this sweep use it"
                              : "predict takes the data to be in GPU memory, and replays nothing";
    for (guint i = 0; i < options->overrides->len; i++) {
        const Override *override = options->overrides->pdata[i];
        g_autoptr(GPtrArray) alone = g_ptr_array_new();
        g_autoptr(Config) config = config_copy(setup->defaults);
        g_ptr_array_add(alone, options->overrides->pdata[i]);
        overrides_apply(config, alone, NULL);
        g_auto(GStrv) keys = config_assigned_keys(config);
        bool is_own_option = override->key && strcmp(override->origin, "--set") != 0;
        for (GStrv key = keys; *key; key++)
            warn_if_idle(warnings, !key_has_effect(*key, runs),
                         is_own_option ? override->origin : *key, reason);
    }
    warn_if_idle(warnings, !runs && strcmp(options->policy, DEFAULT_POLICY) != 0, "--policy",
                 "only the models of --train know policies");
    warn_if_idle(warnings, options->check, "--check", "predict replays nothing");
}

static void warn_of_trace_options(json_t *warnings, const Options *options,
                                  const PredictionOptions *choices)
{
    const char *reason = "it describes a trace or its machine, and a table has its own";
    for (guint i = 0; i < options->overrides->len; i++)
        warn_if_idle(warnings, true, ((const Override *)options->overrides->pdata[i])->origin,
                     reason);
    warn_if_idle(warnings, strcmp(options->system, DEFAULT_SYSTEM) != 0, "--system", reason);
    warn_if_idle(warnings, strcmp(options->policy, DEFAULT_POLICY) != 0, "--policy", reason);
    warn_if_idle(warnings, options->kernels, "--kernels", reason);
    warn_if_idle(warnings, options->repeat, "--repeat", reason);
    warn_if_idle(warnings, options->salvage, "--salvage", reason);
    warn_if_idle(warnings, options->check, "--check", "predict replays nothing");
    warn_if_idle(warnings, choices->lambda > 0, "--lambda",
                 "a table's lambdas are fitted to its times");
    warn_if_idle(warnings, choices->stencil_dimensions, "--stencil-dimensions", reason);
    warn_if_idle(warnings, choices->stencil_radius, "--stencil-radius", reason);
}

static json_t *predict_subject(const Options *options, const Setup *setup, const char *train,
                               const PredictionOptions *choices, GError **error)
{
    g_autoptr(Observations) runs = train ? observations_from_sweep(train, setup, error) : NULL;
    g_auto(Subject) subject = {0};
    if ((train && !runs) || !subject_place(&subject, options, setup, options->system, error))
        return NULL;
    g_autoptr(json_t) prediction = predict_trace(subject.trace, &subject.target, choices, error);
    if (!prediction)
        return NULL;
    g_autofree char *system = g_utf8_make_valid(options->system, -1);
    json_object_set_new(prediction, "system", json_string(system));
    if (runs && (!observations_ask(runs, subject.trace, json_number_at(prediction, "accesses"),
                                   subject.config, system, options->policy, error) ||
                 json_object_set_new(prediction, "learned", observations_learn(runs, error))))
        return NULL;
    json_t *warnings = json_array();
    json_array_extend(warnings, json_at(prediction, "learned.warnings"));
    warn_of_idle_keys(warnings, options, setup, runs);
    bool has_stencil = json_at(prediction, "stencil");
    warn_if_idle(warnings, choices->stencil_dimensions && !has_stencil, "--stencil-dimensions",
                 "no kernel repeats");
    warn_if_idle(warnings, choices->stencil_radius && !has_stencil, "--stencil-radius",
                 "no kernel repeats");
    json_object_set_new(prediction, "warnings", warnings);
    return g_steal_pointer(&prediction);
}

static json_t *score_table(const char *path, const Setup *setup, const char *facts, GError **error)
{
    g_autoptr(Observations) rows = is_sweep_result(path)
                                       ? observations_from_sweep(path, setup, error)
                                       : observations_from_table(path, facts, error);
    return rows ? observations_learn(rows, error) : NULL;
}

static int run(int argc, char **argv, GError **error)
{
    g_auto(Options) options = {0};
    g_autofree char *train = NULL, *facts = NULL;
    double lambda = 0;
    int dimensions = 0, radius = 0;
    const GOptionEntry own[] = {
        {"train", 0, 0, G_OPTION_ARG_FILENAME, &train,
         "Also predict the job time with models trained on a sweep", "DIR"},
        {"facts", 0, 0, G_OPTION_ARG_FILENAME, &facts,
         "For a profile table: its machines and kernels, such as gpuperfpredict", "NAME|FILE"},
        {"lambda", 0, 0, G_OPTION_ARG_DOUBLE, &lambda,
         "BSP's constant; default: fitted for each kernel", "X"},
        {"stencil-dimensions", 0, 0, G_OPTION_ARG_INT, &dimensions,
         "Take a repeated kernel for a stencil of this many dimensions; default: as its accesses "
         "show",
         "2|3"},
        {"stencil-radius", 0, 0, G_OPTION_ARG_INT, &radius,
         "Take it for a stencil that reaches R cells each way; default: as its accesses show", "R"},
        {0},
    };
    if (!options_parse(&options, &predict_command, WITH_JSON | WITH_TRACE | WITH_SIMULATION, own, 1,
                       argc, argv, error))
        return SIM_ERROR_INPUT;
    if (!(lambda >= 0 && lambda < 1e12) || (dimensions && dimensions != 2 && dimensions != 3) ||
        radius < 0 || radius > 64)
        return fail_input(error, "--lambda is a positive number, --stencil-dimensions 2 or 3, and "
                                 "--stencil-radius from 1 to 64");
    const char *source = options.operands[0];
    bool is_table = is_sweep_result(source) || csv_is_table_name(source);
    if (is_table ? train != NULL : facts != NULL)
        return fail_input(error, "--train goes with a trace, and --facts with a .csv table");
    g_autoptr(Setup) setup = options_make_setup(&options, error);
    if (!setup)
        return SIM_ERROR_INPUT;
    PredictionOptions choices = {lambda, (unsigned)dimensions, (unsigned)radius};
    g_autoptr(json_t) result = is_table ? score_table(source, setup, facts, error)
                                        : predict_subject(&options, setup, train, &choices, error);
    if (!result)
        return SIM_ERROR_INPUT;
    if (is_table)
        warn_of_trace_options(json_at(result, "warnings"), &options, &choices);
    warn_if_idle(json_at(result, "warnings"), facts && is_sweep_result(source), "--facts",
                 "a sweep describes its own machines");
    print_warnings(json_at(result, "warnings"));
    if (options_want_text(&options))
        (is_table ? print_learning : print_prediction)(result);
    options_write_json(&options, result, error);
    return STATUS_DONE;
}

const Command predict_command = {
    "predict", "TRACE|TABLE", "Estimate times with analytic and learned models, without replaying",
    run};
