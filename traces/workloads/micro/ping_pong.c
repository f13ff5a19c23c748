/* The CPU and a kernel take turns to update one array. */
#include "traces/workloads/toolkit/elementwise.h"

typedef struct {
    uint64_t bytes, cpu_millionths, instructions, passes;
} Options;

static bool build(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    double passes = (double)options->passes;
    if (!program_check_size(2 * passes * (double)options->bytes / VECTOR_ACCESS_BYTES, passes,
                            error))
        return false;
    Program program = program_begin(trace);
    AddressRange array = program_allocate(&program, "array", options->bytes);
    AddressRange cpu_part = {array.address,
                             divide_up(array.bytes * options->cpu_millionths, MILLIONTHS)};
    TraceItem kernel = elementwise_kernel(&program, "update",
                                          (Elementwise){.bytes = array.bytes,
                                                        .reads = {array.address},
                                                        .writes = {array.address},
                                                        .instructions = options->instructions});
    program_host_write(&program, array);
    for (uint64_t pass = 0; pass < options->passes; pass++) {
        trace_add(trace, &kernel);
        program_host_write(&program, cpu_part);
    }
    return true;
}

static const Setting parameters[] = {
    BYTES_PARAMETER(Options, "16MiB", "Size of the array"),
    SETTING_RATIO(Options, cpu_millionths, "cpu_share", "100%", 1, MILLIONTHS,
                  "How much of the array, from its start, the CPU updates"),
    INSTRUCTIONS_PARAMETER(Options),
    PASSES_PARAMETER(Options, "8", "Round trips"),
    {0},
};

const Workload ping_pong_workload = {"ping-pong",
                                     "The CPU and the GPU take turns to update one array",
                                     parameters, sizeof(Options), build};
