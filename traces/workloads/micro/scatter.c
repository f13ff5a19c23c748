/* table[random] = value, with a thread per update. */
#include "traces/workloads/toolkit/program.h"
#include "traces/workloads/toolkit/sampling.h"

typedef struct {
    uint64_t bytes, updates, atomic, passes, seed, doubles, memory;
} Options;

typedef struct {
    uint64_t table, table_elements, element_bytes, updates, first_counter;
    OpKind kind;
} Arguments;

static bool run_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *arguments = data;
    uint64_t first = 0, addresses[WARP_LANES];
    uint32_t lanes = warp_elements(at, arguments->updates, &first);
    uint64_t counter = arguments->first_counter + first;
    for (uint32_t lane = 0; lane < lanes; lane++)
        addresses[lane] =
            arguments->table +
            sample_uniform(counter + lane, arguments->table_elements) * arguments->element_bytes;
    emit_lanes(out, arguments->kind, 0x10, addresses, lanes, (uint32_t)arguments->element_bytes);
    return false;
}

static bool build(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    double passes = (double)options->passes;
    if (!program_check_size(passes * (double)options->updates / WARP_LANES, passes, error))
        return false;
    uint64_t element_bytes = options->doubles ? 2 * FLOAT_BYTES : FLOAT_BYTES;
    if (options->bytes < element_bytes)
        return fail_input(error, "bytes: the table has no room for a double");
    Program program = program_begin(trace);
    AddressRange table = program_allocate_kind(&program, "table", options->bytes,
                                               (MemoryKind)options->memory, NO_GPU);
    program_host_write(&program, table);
    for (uint64_t pass = 0; pass < options->passes; pass++) {
        Arguments arguments = {table.address,
                               options->bytes / element_bytes,
                               element_bytes,
                               options->updates,
                               sample_first_counter(options->seed, pass, options->updates),
                               options->atomic ? OP_ATOMIC : OP_WRITE};
        TraceItem kernel =
            program_shaped_kernel(&program, "scatter", shape_of_threads(options->updates, 16),
                                  run_warp, &arguments, sizeof arguments);
        trace_add(trace, &kernel);
    }
    program_host_read(&program, table);
    return true;
}

static const Setting parameters[] = {
    BYTES_PARAMETER(Options, "256MiB", "Size of the table"),
    SETTING_COUNT(Options, updates, "updates", "131072", 1, UINT64_C(1) << 38,
                  "Threads per launch"),
    SETTING_SWITCH(Options, atomic, "atomic", "off", "Adds atomically, as a histogram does"),
    SETTING_SWITCH(Options, doubles, "doubles", "off", "The elements have 8 bytes, not 4"),
    MEMORY_PARAMETER(Options),
    PASSES_PARAMETER(Options, "1", "Launches, each with new indices"),
    SEED_PARAMETER(Options, "Seed of the indices"),
    {0},
};

const Workload scatter_workload = {
    "scatter", "Writes random floats of a table that the CPU filled: table[random] = value",
    parameters, sizeof(Options), build};
