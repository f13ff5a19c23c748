/* out[x][y] = in[y][x], with a thread per float: reads are coalesced and writes are a row apart. */
#include "traces/workloads/toolkit/program.h"

typedef struct {
    uint64_t bytes, passes;
} Options;

typedef struct {
    uint64_t out, in, side, ctas_across;
} Arguments;

static bool run_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *arguments = data;
    uint64_t side = arguments->side;
    uint64_t x = at->cta % arguments->ctas_across * WARP_LANES;
    uint64_t y = at->cta / arguments->ctas_across * WARPS_PER_CTA + at->warp;
    if (y >= side)
        return false;
    uint32_t lanes = clipped_size(x, WARP_LANES, side);
    emit_floats(out, OP_READ, 0x10, arguments->in, y * side + x, lanes);
    emit_strided(out, OP_WRITE, 0x20, arguments->out + (x * side + y) * FLOAT_BYTES, lanes,
                 side * FLOAT_BYTES);
    return false;
}

static bool build(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    uint64_t side = largest_side(options->bytes / FLOAT_BYTES, 2);
    double passes = (double)options->passes;
    if (!program_check_size(2 * passes * (double)(side * side) / WARP_LANES, passes, error))
        return false;
    Program program = program_begin(trace);
    AddressRange out = program_allocate(&program, "out", side * side * FLOAT_BYTES);
    AddressRange in = program_allocate(&program, "in", out.bytes);
    program_host_write(&program, in);
    Launch shape = shape_of_square(side, WARPS_PER_CTA, 16);
    Arguments arguments = {out.address, in.address, side, shape.grid[0]};
    TraceItem kernel =
        program_shaped_kernel(&program, "transpose", shape, run_warp, &arguments, sizeof arguments);
    program_repeat(&program, &kernel, options->passes);
    program_host_read(&program, out);
    return true;
}

static const Setting parameters[] = {
    BYTES_PARAMETER(Options, "16MiB", "Size of each matrix, rounded down to a square of floats"),
    PASSES_PARAMETER(Options, "1", "Launches"),
    {0},
};

const Workload transpose_workload = {
    "transpose", "Transposes a square matrix, reading along rows and writing down columns",
    parameters, sizeof(Options), build};
