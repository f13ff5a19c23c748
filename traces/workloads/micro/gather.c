/* out[i] = table[random], with a thread per float. */
#include "traces/workloads/toolkit/program.h"
#include "traces/workloads/toolkit/sampling.h"

typedef struct {
    uint64_t bytes, lookups, passes, seed;
} Options;

typedef struct {
    uint64_t out, table, table_elements, lookups, first_counter;
} Arguments;

static bool run_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *arguments = data;
    uint64_t first = 0, addresses[WARP_LANES];
    uint32_t lanes = warp_elements(at, arguments->lookups, &first);
    for (uint32_t lane = 0; lane < lanes; lane++) {
        uint64_t element =
            sample_uniform(arguments->first_counter + first + lane, arguments->table_elements);
        addresses[lane] = arguments->table + element * FLOAT_BYTES;
    }
    emit_lanes(out, OP_READ, 0x10, addresses, lanes, FLOAT_BYTES);
    emit_floats(out, OP_WRITE, 0x20, arguments->out, first, lanes);
    return false;
}

static bool build(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    double passes = (double)options->passes;
    if (!program_check_size(2 * passes * (double)options->lookups / WARP_LANES, passes, error))
        return false;
    Program program = program_begin(trace);
    AddressRange out = program_allocate(&program, "out", options->lookups * FLOAT_BYTES);
    AddressRange table = program_allocate(&program, "table", options->bytes);
    program_host_write(&program, table);
    for (uint64_t pass = 0; pass < options->passes; pass++) {
        Arguments arguments = {out.address, table.address, options->bytes / FLOAT_BYTES,
                               options->lookups,
                               sample_first_counter(options->seed, pass, options->lookups)};
        TraceItem kernel =
            program_shaped_kernel(&program, "gather", shape_of_threads(options->lookups, 16),
                                  run_warp, &arguments, sizeof arguments);
        trace_add(trace, &kernel);
    }
    program_host_read(&program, out);
    return true;
}

static const Setting parameters[] = {
    BYTES_PARAMETER(Options, "256MiB", "Size of the table"),
    SETTING_COUNT(Options, lookups, "lookups", "131072", 1, UINT64_C(1) << 38,
                  "Threads per launch"),
    PASSES_PARAMETER(Options, "1", "Launches, each with new indices"),
    SEED_PARAMETER(Options, "Seed of the indices"),
    {0},
};

const Workload gather_workload = {
    "gather", "Reads random floats of a table that the CPU filled: out[i] = table[random]",
    parameters, sizeof(Options), build};
