/* out[i] = table[random], with a thread per float. */
#include "traces/workloads/program.h"

#include "sim/random.h"

typedef struct {
    uint64_t bytes, lookups, passes, seed;
} Options;

typedef struct {
    uint64_t out, table, table_elements, lookups, seed;
} Arguments;

static bool run_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *arguments = data;
    uint64_t first = 0, addresses[WARP_LANES];
    uint32_t lanes = warp_elements(at, arguments->lookups, &first);
    for (uint32_t lane = 0; lane < lanes; lane++) {
        uint64_t element = hash_mix(arguments->seed + first + lane) % arguments->table_elements;
        addresses[lane] = arguments->table + element * FLOAT_BYTES;
    }
    emit_lanes(out, OP_READ, 0x10, addresses, lanes, FLOAT_BYTES);
    if (lanes)
        emit_range(out, OP_WRITE, 0x20, arguments->out + first * FLOAT_BYTES, lanes * FLOAT_BYTES);
    return false;
}

static bool build(Trace *trace, const void *data, GError **error G_GNUC_UNUSED)
{
    const Options *options = data;
    Program program = program_begin(trace);
    AddressRange out = program_allocate(&program, "out", options->lookups * FLOAT_BYTES);
    AddressRange table = program_allocate(&program, "table", options->bytes);
    program_host_write(&program, table);
    Random random = {options->seed};
    for (uint64_t pass = 0; pass < options->passes; pass++) {
        Arguments arguments = {out.address, table.address, options->bytes / FLOAT_BYTES,
                               options->lookups, random_next(&random)};
        TraceItem kernel =
            program_kernel(&program, "gather", divide_up(options->lookups, THREADS_PER_CTA),
                           THREADS_PER_CTA, run_warp, &arguments, sizeof arguments);
        trace_add(trace, &kernel);
    }
    program_host_read(&program, out);
    return true;
}

static const Setting parameters[] = {
    SETTING_BYTES(Options, bytes, "bytes", "256MiB", FLOAT_BYTES, 2 * TIB, "Size of the table"),
    SETTING_COUNT(Options, lookups, "lookups", "131072", 1, UINT64_C(1) << 38,
                  "Threads per launch"),
    SETTING_COUNT(Options, passes, "passes", "1", 1, 1000000, "Launches, each with new indices"),
    SETTING_COUNT(Options, seed, "seed", "1", 0, INT64_MAX, "Seed of the indices"),
    {0},
};

const Workload gather_workload = {
    "gather", "Reads random floats of a table that the CPU filled: out[i] = table[random]",
    parameters, sizeof(Options), build};
