/* sum[i] += input[i], a launch for each of many inputs: a cyclic sweep with one hot array. */
#include "traces/workloads/toolkit/grid_loop.h"

enum { DOUBLE_BYTES = 8, CTAS = 256 };

typedef struct {
    uint64_t bytes, inputs, passes;
} Options;

static bool build(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    GridLoop loop = {.element_bytes = DOUBLE_BYTES,
                     .stride_bytes = DOUBLE_BYTES,
                     .ctas = CTAS,
                     .threads = THREADS_PER_CTA};
    double launches = (double)options->passes * (double)(options->inputs + 1);
    if (!grid_loop_count(options->bytes, DOUBLE_BYTES, DOUBLE_BYTES, &loop.elements, error) ||
        !program_check_size(3 * launches * (double)loop.elements / WARP_LANES, launches, error))
        return false;
    Program program = program_begin(trace);
    AddressRange sum = program_allocate(&program, "sum", options->bytes);
    program_host_write(&program, sum);
    loop.write = sum.address;
    TraceItem zero = grid_loop_kernel(&program, "zero", loop);
    g_autofree TraceItem *adds = g_new(TraceItem, options->inputs);
    loop.reads[0] = sum.address;
    for (uint64_t i = 0; i < options->inputs; i++) {
        AddressRange input = program_allocate_numbered(&program, "input", i, options->bytes);
        program_host_write(&program, input);
        loop.reads[1] = input.address;
        adds[i] = grid_loop_kernel(&program, "add", loop);
    }
    for (uint64_t pass = 0; pass < options->passes; pass++) {
        for (uint64_t i = options->inputs; i-- > 0;)
            program_repeat(&program, &adds[i], 1);
        program_repeat(&program, &zero, 1);
        program_mark(&program, "end");
    }
    return true;
}

static const Setting parameters[] = {
    BYTES_PARAMETER(Options, "8MiB", "Size of the sum, and of each input"),
    SETTING_COUNT(Options, inputs, "inputs", "8", 1, 4096, "Arrays added, the newest first"),
    PASSES_PARAMETER(Options, "1", "Rounds, after each of which a kernel zeroes the sum"),
    {0},
};

const Workload accumulate_workload = {"accumulate",
                                      "Adds many arrays of doubles to one, a launch for each",
                                      parameters, sizeof(Options), build};
