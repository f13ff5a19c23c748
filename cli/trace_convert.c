#include "cli/options.h"
#include "cli/outputs.h"
#include "cli/table.h"
#include "traces/trace_file.h"

static int run(int argc, char **argv, GError **error)
{
    g_auto(Options) options = {0};
    if (!options_parse(&options, &trace_convert_command, WITH_TRACE, NULL, 2, argc, argv, error) ||
        !trace_check_output_name(options.operands[1], error) ||
        !outputs_check(&(Output){options.operands[1], "OUT", true}, 1, NULL, error))
        return SIM_ERROR_INPUT;
    g_autoptr(Trace) trace = options_open_trace(&options, options.operands[0], error);
    if (!trace || !trace_save(trace, options.operands[1], error))
        return SIM_ERROR_INPUT;
    g_autoptr(json_t) warnings = json_array();
    for (guint i = 0; i < trace->warnings->len; i++)
        json_array_append_new(warnings, json_string(trace->warnings->pdata[i]));
    print_warnings(warnings);
    return STATUS_DONE;
}

const Command trace_convert_command = {
    "trace convert", "TRACE OUT", "Write any trace as OUT.umt (binary) or OUT.umt.txt (text)", run};
