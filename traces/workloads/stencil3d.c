/* A 7-point Jacobi sweep of a cube. A CTA owns 32 x 8 cells of each plane in a band of planes. */
#include "traces/workloads/arithmetic.h"
#include "traces/workloads/stencil.h"

enum {
    ACCESSES_PER_PLANE = 8,
    INSTRUCTIONS_PER_PLANE = 27, /* an estimate: the 2D kernel's 19, and 4 for each further point */
};

typedef struct {
    uint64_t bytes, band, passes;
} Options;

static bool run_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    const StencilArguments *grid = data;
    uint64_t x = at->cta % grid->ctas_across * WARP_LANES, cta_row = at->cta / grid->ctas_across;
    uint64_t y = cta_row % grid->ctas_down * WARPS_PER_CTA + at->warp;
    uint64_t z = cta_row / grid->ctas_down * grid->band + at->step;
    if (y >= grid->height)
        return false;
    uint32_t lanes = clipped_size(x, WARP_LANES, grid->width);
    uint64_t plane = grid->width * grid->height, cell = z * plane + y * grid->width + x;
    bool is_last_plane = z + 1 == grid->depth;
    emit_op(out, op_compute(grid->step_ns));
    stencil_emit_plane(out, grid, x, y, z, lanes);
    emit_floats(out, OP_READ, 0x60, grid->in, z > 0 ? cell - plane : cell, lanes);
    emit_floats(out, OP_READ, 0x70, grid->in, is_last_plane ? cell : cell + plane, lanes);
    emit_floats(out, OP_WRITE, 0x80, grid->out, cell, lanes);
    return at->step + 1 < grid->band && !is_last_plane;
}

static bool build(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    uint64_t side = largest_side(options->bytes / FLOAT_BYTES, 3);
    double passes = (double)options->passes, cells = (double)(side * side * side);
    if (!program_check_size(ACCESSES_PER_PLANE * passes * cells / WARP_LANES, passes, error))
        return false;
    Launch shape = shape_of_square(side, WARPS_PER_CTA, 32);
    shape.grid[2] = (uint32_t)divide_up(side, options->band);
    StencilArguments grid = {.width = side,
                             .height = side,
                             .depth = side,
                             .band = options->band,
                             .step_ns = instructions_ns(&shape, INSTRUCTIONS_PER_PLANE)};
    stencil_add_program(trace, "stencil3d", shape, run_warp, grid, options->passes);
    return true;
}

static const Setting parameters[] = {
    BYTES_PARAMETER(Options, "8MiB",
                    "Size of each of the two grids, rounded down to a cube of floats"),
    SETTING_COUNT(Options, band, "band", "16", 1, INT32_MAX, "Planes that one CTA sweeps"),
    PASSES_PARAMETER(Options, "4", "Sweeps, a launch each"),
    {0},
};

const Workload stencil3d_workload = {"stencil3d",
                                     "Sweeps a 7-point stencil back and forth between two cubes",
                                     parameters, sizeof(Options), build};
