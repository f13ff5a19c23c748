#include "studies/advise/advise.h"
#include "cli/advise_llm.h"
#include "cli/subject.h"
#include "cli/table.h"
#include "sim/io/json_path.h"
#include "sim/io/output_file.h"

#include <string.h>

static char *describe_time(const json_t *object, const char *path)
{
    return quantity_describe(json_number_or(object, path, 0) * PS_PER_NS, UNIT_TIME);
}

static void print_hint(const json_t *hint)
{
    const json_t *allocations = json_at(hint, "allocations");
    g_autofree char *without = describe_time(hint, "time_without_ns");
    g_autofree char *name = text_printable(json_text_or(allocations, "0.name", ""));
    if (!allocations)
        printf("%s=%.0f", json_text_at(hint, "parameter"), json_number_at(hint, "value"));
    else if (json_array_size(allocations) == 1)
        printf("%s: %.60s", json_text_at(hint, "action"), name);
    else
        printf("%s: %zu allocations", json_text_at(hint, "action"), json_array_size(allocations));
    printf(" (without it, %s)\n    %s\n",
           json_is_null(json_at(hint, "time_without_ns")) ? "slower than with no hints" : without,
           json_text_at(hint, "reason"));
}

static void print_advice(const json_t *advice)
{
    const json_t *hints = json_at(advice, "hints");
    g_autofree char *baseline = describe_time(advice, "baseline_time_ns");
    g_autofree char *advised = describe_time(advice, "advised_time_ns");
    g_autofree char *trace = text_printable(json_text_at(advice, "trace.name")),
                    *system = text_printable(json_text_at(advice, "system"));
    printf("%s on %s: ", trace, system);
    if (json_is_false(json_at(advice, "confirmation.holds"))) {
        printf("nothing helps for certain. Some hints took time off its %s, but not with other "
               "seeds.\n",
               baseline);
        return;
    }
    if (!json_array_size(hints)) {
        printf("nothing helps. In %.0f replays, no hint or module parameter took 2%% off its %s.\n",
               json_number_at(advice, "replays"), baseline);
        return;
    }
    printf("%s becomes %s, %.2f times as fast (%.0f replays)\n", baseline, advised,
           json_number_at(advice, "baseline_time_ns") / json_number_at(advice, "advised_time_ns"),
           json_number_at(advice, "replays"));
    printf("With %.0f other seeds, it is at least %.2f times as fast.\n\n",
           json_number_at(advice, "confirmation.seeds"),
           json_number_at(advice, "confirmation.least_speedup"));
    for (size_t i = 0; i < json_array_size(hints); i++)
        print_hint(json_array_get(hints, i));
    if (*json_text_or(advice, "cuda", ""))
        printf("\n%s", json_text_or(advice, "cuda", ""));
    if (*json_text_or(advice, "modprobe", ""))
        printf("\n%s\n", json_text_or(advice, "modprobe", ""));
}

static void print_fidelity(const json_t *advice)
{
    if (g_str_equal(json_text_at(advice, "fidelity"), "fast"))
        printf("\nThese times are from fast replays%s; --fidelity detailed searches in detail.\n",
               g_str_equal(json_text_or(advice, "confirmation.fidelity", ""), "detailed")
                   ? ", but the other seeds' are detailed"
                   : "");
}

static void print_machines(const json_t *machines)
{
    g_autoptr(Table) table = table_new("machine|memory|>job time|>whole program|note");
    for (size_t i = 0; i < json_array_size(machines); i++) {
        const json_t *machine = json_array_get(machines, i),
                     *kinds = json_at(machine, "memory_kinds");
        for (size_t k = 0; k < json_array_size(kinds); k++) {
            const json_t *kind = json_array_get(kinds, k);
            g_autofree char *job = describe_time(kind, "job_time_ns"),
                            *whole = describe_time(kind, "time_ns");
            bool has_run = !json_at(kind, "problem");
            table_add(table, "%s", k ? "" : json_text_at(machine, "system"));
            table_add(table, "%s", json_text_at(kind, "kind"));
            table_add(table, "%s", has_run ? job : "-");
            table_add(table, "%s", has_run ? whole : "-");
            table_add(table, "%s",
                      !k && !json_is_true(json_at(machine, "validated"))
                          ? "unvalidated: no measurement supports this machine"
                          : json_text_or(kind, "problem", ""));
        }
    }
    putchar('\n');
    table_print(table);
}

static void print_each(const json_t *machines)
{
    for (size_t i = 0; i < json_array_size(machines); i++) {
        fputs(i ? "\n" : "", stdout);
        print_advice(json_array_get(machines, i));
    }
    print_machines(machines);
    print_fidelity(json_array_get(machines, 0));
}

static json_t *advise_on(Subject *subject, const Options *options, const Setup *setup,
                         const char *system, OutputFile *hints_file, GError **error)
{
    if (!subject_place(subject, options, setup, system, error))
        return NULL;
    TrialBench bench = {
        subject->trace,
        subject->config,
        {.setup = setup, .system = system, .policy = options->policy, .check = options->check},
        fidelity_plan(subject->config, trace_estimate_accesses(subject->trace))};
    g_autoptr(Hints) hints = NULL;
    json_t *advice = advise(&bench, &subject->target, &hints, error);
    g_autofree char *text = advice && hints_file ? hints_text(hints) : NULL;
    if (text)
        fputs(text, hints_file->stream);
    return advice;
}

/* Every machine is checked before the first search. */
static json_t *advise_on_each(const Options *options, char **systems, OutputFile *hints_file,
                              GError **error)
{
    g_autoptr(Setup) setup = options_make_setup(options, error);
    g_auto(Subject) subject = {0};
    for (GStrv system = systems; *system; system++)
        if (!setup || !subject_place(&subject, options, setup, *system, error))
            return NULL;
    g_autoptr(json_t) machines = json_array();
    for (GStrv system = systems; *system; system++)
        if (json_array_append_new(machines,
                                  advise_on(&subject, options, setup, *system,
                                            system == systems ? hints_file : NULL, error)))
            return NULL;
    return g_steal_pointer(&machines);
}

static int run(int argc, char **argv, GError **error)
{
    g_auto(Options) options = {0};
    g_autofree char *hints_path = NULL;
    const GOptionEntry own[] = {
        {"hints-out", 0, 0, G_OPTION_ARG_FILENAME, &hints_path,
         "Write the hints for the first machine, for 'run --hints' or the preload library", "FILE"},
        {0},
    };
    if (!options_parse(&options, &advise_command, WITH_JSON | WITH_TRACE | WITH_SIMULATION, own, 1,
                       argc, argv, error))
        return SIM_ERROR_INPUT;
    g_autoptr(OutputFile) hints_file = hints_path ? output_file_open(hints_path, error) : NULL;
    g_auto(GStrv) systems = g_strsplit(*options.system ? options.system : ",", ",", -1);
    for (GStrv system = systems; *system; system++)
        g_strstrip(*system);
    g_autoptr(json_t) machines = hints_path ? NULL : advise_llm_on_each(&options, systems, error);
    void (*print)(const json_t *) = machines ? print_llm_advice : print_each;
    if (!machines && !*error)
        machines = advise_on_each(&options, systems, hints_file, error);
    if (!machines || (hints_file && !output_file_commit(hints_file, error)))
        return SIM_ERROR_INPUT;
    if (options_want_text(&options) && g_strcmp0(hints_path, "-") != 0)
        print(machines);
    g_autoptr(json_t) advice = json_copy(json_array_get(machines, 0));
    json_object_set(advice, "machines", machines);
    options_write_json(&options, advice, error);
    return STATUS_DONE;
}

const Command advise_command = {
    "advise", "TRACE", "Find the CUDA hints that help; with --system a,b,c, compare machines", run};
