/* Sums bags of rows of a table, as a recommendation model does. Rows are chosen by Zipf's law, and
 * the popular ones lie anywhere. A warp takes 512 bytes of each row of one bag. */
#include "traces/workloads/toolkit/program.h"
#include "traces/workloads/toolkit/sampling.h"

enum { INDEX_BYTES = 8 };

typedef struct {
    uint64_t bytes, row_bytes, lookups, bag, skew_millionths, passes, seed;
} Options;

typedef struct {
    Options options;
    Zipf popularity;
    uint64_t table, indices, sums, warps_per_bag, first_counter;
} Arguments;

static bool run_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *arguments = data;
    const Options *options = &arguments->options;
    uint64_t bag = warp_index(at) / arguments->warps_per_bag;
    uint64_t offset = warp_index(at) % arguments->warps_per_bag * VECTOR_ACCESS_BYTES;
    uint64_t lookup = bag * options->bag + at->step;
    uint64_t bag_end = MIN((bag + 1) * options->bag, options->lookups);
    if (lookup >= bag_end)
        return false;
    if (at->step % WARP_LANES == 0) {
        uint64_t lanes = clipped_size(lookup, WARP_LANES, bag_end);
        emit_range(out, OP_READ, 0x10, arguments->indices + lookup * INDEX_BYTES,
                   lanes * INDEX_BYTES);
        emit_op(out, op_simple(OP_WAIT));
    }
    uint64_t rank = sample_zipf(&arguments->popularity, arguments->first_counter + lookup);
    uint64_t row = sample_shuffled(options->seed, rank, arguments->popularity.ranks);
    uint32_t bytes = clipped_size(offset, VECTOR_ACCESS_BYTES, options->row_bytes);
    emit_range(out, OP_READ, 0x20, arguments->table + row * options->row_bytes + offset, bytes);
    if (lookup + 1 < bag_end)
        return true;
    emit_range(out, OP_WRITE, 0x30, arguments->sums + bag * options->row_bytes + offset, bytes);
    return false;
}

static bool build(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    uint64_t rows = options->bytes / options->row_bytes,
             bags = divide_up(options->lookups, options->bag);
    uint64_t warps_per_bag = divide_up(options->row_bytes, VECTOR_ACCESS_BYTES);
    if (!rows)
        return fail_input(error, "bytes is less than one row of %" PRIu64 " bytes",
                          options->row_bytes);
    if (bags * options->row_bytes > LARGEST_ARRAY_BYTES)
        return fail_input(error, "the bags' sums are larger than the limit of 2 TiB");
    double passes = (double)options->passes;
    if (!program_check_size(passes * (double)(options->lookups * warps_per_bag), passes, error))
        return false;
    Program program = program_begin(trace);
    AddressRange table = program_allocate(&program, "table", rows * options->row_bytes);
    AddressRange indices = program_allocate(&program, "indices", options->lookups * INDEX_BYTES);
    AddressRange sums = program_allocate(&program, "sums", bags * options->row_bytes);
    program_host_write(&program, table);
    Zipf popularity = zipf_new(rows, (double)options->skew_millionths / MILLIONTHS);
    Arguments arguments = {*options,      popularity, table.address, indices.address, sums.address,
                           warps_per_bag, 0};
    for (uint64_t pass = 0; pass < options->passes; pass++) {
        program_host_write(&program, indices);
        arguments.first_counter = sample_first_counter(options->seed, pass, options->lookups);
        TraceItem kernel =
            program_shaped_kernel(&program, "embedding", shape_of_warps(bags * warps_per_bag, 48),
                                  run_warp, &arguments, sizeof arguments);
        trace_add(trace, &kernel);
    }
    program_host_read(&program, sums);
    return true;
}

static const Setting parameters[] = {
    BYTES_PARAMETER(Options, "256MiB", "Size of the table, rounded down to whole rows"),
    SETTING_BYTES(Options, row_bytes, "row_bytes", "256", FLOAT_BYTES, MIB, "Size of a row"),
    SETTING_COUNT(Options, lookups, "lookups", "262144", 1, UINT64_C(1) << 36,
                  "Rows read per launch"),
    SETTING_COUNT(Options, bag, "bag", "32", 1, 1 << 20, "Rows in each sum"),
    SETTING_RATIO(Options, skew_millionths, "skew", "1", 0, 4 * MILLIONTHS,
                  "Zipf exponent of the rows' popularity; 0 is uniform"),
    PASSES_PARAMETER(Options, "2", "Launches, each with new indices from the CPU"),
    SEED_PARAMETER(Options, "Seed of the indices and of which rows are popular"),
    {0},
};

const Workload embedding_workload = {
    "embedding", "Sums rows of an embedding table, a few of which get most of the lookups",
    parameters, sizeof(Options), build};
