#include "cli/advise_llm.h"

#include "cli/progress.h"
#include "cli/table.h"
#include "sim/io/json_path.h"
#include "studies/advise/llm/llm_advice.h"

#include <string.h>

static json_t *advise_in_turn(const Serving *servings, size_t count, GError **error)
{
    g_autoptr(json_t) machines = json_array();
    ProgressBar bar = progress_bar_new("advising");
    for (size_t i = 0; i < count && !*error; i++) {
        progress_bar_draw(&bar, (double)i / (double)count);
        json_array_append_new(machines, llm_advice(&servings[i], error));
    }
    progress_bar_erase(&bar);
    for (size_t i = 0; i < json_array_size(machines); i++)
        print_warnings(json_at(json_array_get(machines, i), "warnings"));
    return *error ? NULL : g_steal_pointer(&machines);
}

/* Every machine is checked before the first replay. */
json_t *advise_llm_on_each(const Options *options, char **systems, GError **error)
{
    Serving model = {.specification = options->operands[0]};
    g_autoptr(Trace) remarks = trace_new(model.specification, "generator");
    if (!is_llm_specification(model.specification) || options->kernels || options->repeat ||
        !llm_outline(model.specification, remarks, &model.outline, error) ||
        llm_options_choose_memory(&model.outline.options))
        return NULL;
    for (guint i = 0; i < remarks->warnings->len; i++)
        print_warning_once(remarks->warnings->pdata[i]);
    g_autoptr(Setup) setup = options_make_setup(options, error);
    g_autoptr(GPtrArray) configs = g_ptr_array_new_with_free_func((GDestroyNotify)config_free);
    g_autofree Serving *servings = g_new(Serving, g_strv_length(systems));
    for (size_t i = 0; systems[i]; i++) {
        Config *config =
            setup ? setup_configure(setup, systems[i], options->policy, options->overrides, error)
                  : NULL;
        if (!config)
            return NULL;
        g_ptr_array_add(configs, config);
        servings[i] = model;
        servings[i].config = config;
        servings[i].options = (ReplayOptions){.setup = setup,
                                              .system = systems[i],
                                              .policy = options->policy,
                                              .check = options->check};
        if (!serving_survey(&servings[i], error))
            return NULL;
    }
    return advise_in_turn(servings, configs->len, error);
}

static void add_time(Table *table, const json_t *method, const char *path)
{
    if (json_is_number(json_at(method, path)))
        table_add_quantity(table, json_number_at(method, path) * PS_PER_NS, UNIT_TIME);
    else
        table_add(table, "-");
}

static void add_trust(Table *table, const json_t *trust)
{
    double reports = json_number_or(trust, "reports", 0);
    if (!json_is_object(trust))
        table_add(table, "%s", "");
    else if (json_is_false(json_at(trust, "settled")))
        table_add(table, "unsteady");
    else if (reports == 0)
        table_add(table, "unchecked");
    else
        table_add(table, "x%.2g (%.0f)", json_number_at(trust, "factor"), reports);
}

static void add_method(Table *table, const json_t *method)
{
    double rate = json_number_or(method, "tokens_per_second", 0);
    table_add(table, "%s", json_text_at(method, "method"));
    if (json_is_number(json_at(method, "gpu_layers")))
        table_add_count(table, json_number_at(method, "gpu_layers"));
    else
        table_add(table, "-");
    add_time(table, method, "first_token_ns");
    add_trust(table, json_at(method, "trust.first_token"));
    if (rate >= 1000)
        table_add_count(table, rate);
    else
        table_add(table, rate > 0 ? "%.3g" : "-", rate);
    add_trust(table, json_at(method, "trust.token"));
    add_time(table, method, "request_ns");
    table_add(table, "%s", json_text_or(method, "problem", ""));
}

static void print_machine(const json_t *machine)
{
    const json_t *rows = json_at(machine, "methods"), *best = NULL;
    g_autofree char *system = text_printable(json_text_at(machine, "system"));
    g_autofree char *needed =
        quantity_describe(json_number_at(machine, "needed_bytes"), UNIT_BYTES);
    g_autofree char *memory =
        quantity_describe(json_number_at(machine, "gpu_memory_bytes"), UNIT_BYTES);
    printf("\n%s: it %s. %s GPU needs %s, and has %s.\n\n", system,
           json_is_true(json_at(machine, "fits")) ? "fits" : "does not fit",
           json_number_at(machine, "gpus") > 1 ? "Each" : "The", needed, memory);
    g_autoptr(Table) table =
        table_new("method|>GPU layers|>first token|trust|>tokens/s|trust|>request|note");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        add_method(table, row);
        if (!strcmp(json_text_at(row, "method"), json_text_or(machine, "best", "")))
            best = row;
    }
    table_print(table);
    putchar('\n');
    if (json_is_string(json_at(machine, "evidence")))
        printf("Measurements behind this machine: %s.\n", json_text_at(machine, "evidence"));
    if (best)
        printf("\nUse %s. %s.\n\n%s", json_text_at(best, "method"), json_text_at(best, "summary"),
               json_text_at(best, "cuda"));
}

void print_llm_advice(const json_t *machines)
{
    g_autofree char *name = text_printable(json_text_at(machines, "0.trace.name"));
    printf("%s: %.3g billion parameters, and %.0f layers\n", name,
           json_number_at(machines, "0.parameters") / 1e9, json_number_at(machines, "0.layers"));
    for (size_t i = 0; i < json_array_size(machines); i++)
        print_machine(json_array_get(machines, i));
    printf(
        "\nTimes are a warm server's, scaled from %s replays of a few layers; tokens/s is the "
        "whole\n"
        "batch's. Trust: x2 (3) means that the simulator is within a factor of 2 of all 3 public\n"
        "reports of that method, on whatever machine. --json has every method's lines, and the\n"
        "trace that replays it at full size.\n",
        json_text_at(machines, "0.fidelity"));
}
