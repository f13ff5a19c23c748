/* A 5-point Jacobi sweep. A CTA owns a band of rows, up to 1024 columns wide, and a thread walks
 * down one column of it. */
#include "traces/workloads/regular/stencil.h"

static bool build(Trace *trace, const void *data, GError **error)
{
    const StencilOptions *options = data;
    uint64_t cells = options->bytes / FLOAT_BYTES;
    uint64_t width = options->width == SETTING_AUTO ? largest_side(cells, 2) : options->width;
    uint64_t height = cells / width;
    if (!height)
        return fail_input(error, "bytes is less than one row of %" PRIu64 " floats", width);
    if (height > INT32_MAX)
        return fail_input(error, "%" PRIu64 " rows are more than the limit of %d; raise width",
                          height, INT32_MAX);
    return stencil_build(trace, "stencil2d", (Stencil){.width = width, .rows = 1, .slices = height},
                         options, error);
}

static const Setting parameters[] = {
    BYTES_PARAMETER(StencilOptions, "16MiB",
                    "Size of each of the two grids, rounded down to whole rows"),
    SETTING_QUANTITY(UNIT_COUNT, SETTING_MAY_BE_AUTO, StencilOptions, width, "width", "auto", 1,
                     INT32_MAX, "Floats in a row; auto makes the grid about square"),
    STENCIL_PARAMETERS,
    {0},
};

const Workload stencil2d_workload = {"stencil2d",
                                     "Sweeps a 5-point stencil back and forth between two grids",
                                     parameters, sizeof(StencilOptions), build};
