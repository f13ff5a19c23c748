/* A 5-point Jacobi sweep. A CTA owns a band of rows, up to 1024 columns wide, and a thread walks
 * down one column of it. */
#include "traces/workloads/arithmetic.h"
#include "traces/workloads/stencil.h"

enum {
    CTA_COLUMNS = 1024,
    ACCESSES_PER_ROW = 6,
    INSTRUCTIONS_PER_ROW = 19, /* in the captured kernel, from one store to the next */
};

typedef struct {
    uint64_t bytes, width, band, passes;
} Options;

static bool run_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    const StencilArguments *grid = data;
    uint64_t x = at->cta % grid->ctas_across * CTA_COLUMNS + (uint64_t)at->warp * WARP_LANES;
    uint64_t y = at->cta / grid->ctas_across * grid->band + at->step;
    uint32_t lanes = clipped_size(x, WARP_LANES, grid->width);
    if (!lanes)
        return false;
    emit_op(out, op_compute(grid->step_ns));
    stencil_emit_plane(out, grid, x, y, 0, lanes);
    emit_floats(out, OP_WRITE, 0x80, grid->out, y * grid->width + x, lanes);
    return at->step + 1 < grid->band && y + 1 < grid->height;
}

static bool build(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    uint64_t cells = options->bytes / FLOAT_BYTES;
    uint64_t width = options->width == SETTING_AUTO ? largest_side(cells, 2) : options->width;
    uint64_t height = cells / width, warps_across = divide_up(width, WARP_LANES);
    if (!height)
        return fail_input(error, "bytes is less than one row of %" PRIu64 " floats", width);
    if (height > INT32_MAX)
        return fail_input(error, "%" PRIu64 " rows are more than the limit of %d; raise width",
                          height, INT32_MAX);
    double passes = (double)options->passes;
    if (!program_check_size(ACCESSES_PER_ROW * passes * (double)(warps_across * height), passes,
                            error))
        return false;
    Launch shape = {.grid = {(uint32_t)divide_up(width, CTA_COLUMNS),
                             (uint32_t)divide_up(height, options->band), 1},
                    .block = {(uint32_t)MIN(CTA_COLUMNS, warps_across * WARP_LANES), 1, 1},
                    .registers = 32};
    StencilArguments grid = {.width = width,
                             .height = height,
                             .depth = 1,
                             .band = options->band,
                             .step_ns = instructions_ns(&shape, INSTRUCTIONS_PER_ROW)};
    stencil_add_program(trace, "stencil2d", shape, run_warp, grid, options->passes);
    return true;
}

static const Setting parameters[] = {
    BYTES_PARAMETER(Options, "16MiB", "Size of each of the two grids, rounded down to whole rows"),
    SETTING_QUANTITY(UNIT_COUNT, SETTING_MAY_BE_AUTO, Options, width, "width", "auto", 1, INT32_MAX,
                     "Floats in a row; auto makes the grid about square"),
    SETTING_COUNT(Options, band, "band", "16", 1, INT32_MAX, "Rows that one CTA sweeps"),
    PASSES_PARAMETER(Options, "4", "Sweeps, a launch each"),
    {0},
};

const Workload stencil2d_workload = {"stencil2d",
                                     "Sweeps a 5-point stencil back and forth between two grids",
                                     parameters, sizeof(Options), build};
