#include "studies/mix/mix.h"
#include "cli/options.h"
#include "cli/table.h"
#include "sim/io/json_path.h"

#include <stdio.h>

static void print_mix(const json_t *result)
{
    const json_t *programs = json_object_get(result, "programs");
    g_autoptr(Table) table = table_new("program|GPUs|>alone|>together|>slowdown");
    for (size_t i = 0; i < json_array_size(programs); i++) {
        const json_t *program = json_array_get(programs, i);
        double first = json_number_at(program, "first_gpu"), gpus = json_number_at(program, "gpus");
        table_add(table, "%s", json_text_at(program, "name"));
        if (gpus > 1)
            table_add(table, "%.0f-%.0f", first, first + gpus - 1);
        else
            table_add(table, "%.0f", first);
        table_add_quantity(table, json_number_at(program, "alone_time_ns") * PS_PER_NS, UNIT_TIME);
        table_add_quantity(table, json_number_at(program, "job_time_ns") * PS_PER_NS, UNIT_TIME);
        table_add(table, "%.2fx", json_number_at(program, "slowdown"));
    }
    g_autofree char *policy = text_printable(json_text_at(result, "policy"));
    printf("%s: weighted speed-up %.2f of %zu, fairness %.2f\n", policy,
           json_number_at(result, "weighted_speedup"), json_array_size(programs),
           json_number_at(result, "fairness"));
    table_print(table);
}

static bool open_members(const Options *options, MixMember *members, GPtrArray *traces,
                         GError **error)
{
    if (g_strv_length(options->operands) > MIX_MOST_MEMBERS)
        return fail_input(error, "a mix has at most %d programs", MIX_MOST_MEMBERS);
    for (GStrv operand = options->operands; *operand; operand++, members++) {
        g_autofree char *source = mix_parse_operand(*operand, members, error);
        Trace *trace = source ? options_open_trace(options, source, error) : NULL;
        if (!trace)
            return false;
        g_ptr_array_add(traces, trace);
        members->trace = trace;
    }
    return true;
}

static int mix(int argc, char **argv, GError **error)
{
    g_auto(Options) options = {0};
    if (!options_parse(&options, &mix_command,
                       WITH_JSON | WITH_TRACE | WITH_SIMULATION | WITH_MORE_OPERANDS, NULL, 2, argc,
                       argv, error))
        return SIM_ERROR_INPUT;
    g_auto(GStrv) policies = options_policies(&options, error);
    if (!policies)
        return SIM_ERROR_INPUT;
    g_autoptr(Setup) setup = options_make_setup(&options, error);
    g_autoptr(GPtrArray) traces = g_ptr_array_new_with_free_func((GDestroyNotify)trace_free);
    MixMember members[MIX_MOST_MEMBERS] = {0};
    if (!setup || !open_members(&options, members, traces, error))
        return SIM_ERROR_INPUT;
    g_autoptr(json_t) results = json_array();
    for (GStrv policy = policies; *policy; policy++) {
        g_autoptr(Config) config =
            setup_configure(setup, options.system, *policy, options.overrides, error);
        ReplayOptions replay_options = {setup, options.system, *policy, .check = options.check};
        json_t *result =
            config ? mix_study(members, traces->len, config, &replay_options, error) : NULL;
        if (!result)
            return SIM_ERROR_RUN;
        json_array_append_new(results, result);
        if (options_want_text(&options)) {
            fputs(policy == policies ? "" : "\n", stdout);
            print_mix(result);
        }
    }
    options_report_results(&options, results, error);
    return STATUS_DONE;
}

const Command mix_command = {"mix", "TRACE[@GPUS]...",
                             "Replay several traces together, and show what each loses", mix};
