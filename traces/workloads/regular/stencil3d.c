/* A 7-point Jacobi sweep of a cube. A CTA owns 32 x 8 cells of each plane in a band of planes. */
#include "traces/workloads/regular/stencil.h"

static bool build(Trace *trace, const void *data, GError **error)
{
    const StencilOptions *options = data;
    uint64_t side = largest_side(options->bytes / FLOAT_BYTES, 3);
    Stencil cube = {.width = side, .rows = side, .slices = side, .is_cube = true};
    return stencil_build(trace, "stencil3d", cube, options, error);
}

static const Setting parameters[] = {
    BYTES_PARAMETER(StencilOptions, "8MiB",
                    "Size of each of the two grids, rounded down to a cube of floats"),
    STENCIL_PARAMETERS,
    {0},
};

const Workload stencil3d_workload = {"stencil3d",
                                     "Sweeps a 7-point stencil back and forth between two cubes",
                                     parameters, sizeof(StencilOptions), build};
