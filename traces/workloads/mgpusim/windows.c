/* The benchmarks that slide a window over a square: simple convolution and the 9-point stencil. */
#include "traces/workloads/mgpusim/benchmark.h"

enum { MASK_SIDE = 3, MASK_WORDS = MASK_SIDE * MASK_SIDE };
enum { STRIP_ROWS = 16, HALO_ROWS = STRIP_ROWS + 2, PITCH_WORDS = 16 };

typedef struct {
    Geometry geometry;
    uint64_t in, out, mask;
    uint64_t width, pitch;
} Arguments;

static bool run_convolution(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *arguments = data;
    uint64_t first = 0, width = arguments->width;
    warp_items(&arguments->geometry, at, &first);
    uint32_t lanes = clipped_size(first, WARP_LANES, width * width);
    if (!lanes || at->step == MASK_WORDS) {
        emit_floats(out, OP_WRITE, 0x30, arguments->out, first, lanes);
        return false;
    }
    uint64_t corner = at->step / MASK_SIDE * arguments->pitch + at->step % MASK_SIDE + first;
    if (first % width + lanes <= width)
        emit_floats(out, OP_READ, 0x10, arguments->in, corner + first / width * (MASK_SIDE - 1),
                    lanes);
    else
        EMIT_WORDS(out, OP_READ, 0x10, arguments->in, lanes,
                   corner + lane + (first + lane) / width * (MASK_SIDE - 1));
    emit_scalar(out, at, 0x20, arguments->mask, at->step);
    emit_arithmetic(out, &arguments->geometry, 25);
    return true;
}

static bool build_convolution(Trace *trace, const void *data, GError **error)
{
    const BenchmarkOptions *options = data;
    uint64_t pitch = MAX(largest_side(options->bytes / 2 / FLOAT_BYTES, 2), MASK_SIDE);
    g_auto(Benchmark) benchmark = benchmark_begin(trace);
    Arguments arguments = {.width = pitch - MASK_SIDE + 1, .pitch = pitch};
    arguments.in = benchmark_input(&benchmark, "in", pitch * pitch);
    arguments.out = benchmark_input(&benchmark, "out", arguments.width * arguments.width);
    arguments.mask = benchmark_input(&benchmark, "mask", MASK_WORDS);
    benchmark_queue(&benchmark, (NdRange){"convolve", {pitch * pitch}, {64}, 0, 15, 225},
                    run_convolution, &arguments.geometry, sizeof arguments);
    return benchmark_repeat(&benchmark, options->passes, error);
}

/* The grid's x counts strips of rows and its y columns, so contiguous shares of work-groups are
 * bands of columns, and every GPU writes to almost every page. */
static bool run_stencil(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *arguments = data;
    uint64_t across = arguments->geometry.groups_across, pitch = arguments->pitch;
    uint64_t corner = at->cta % across * STRIP_ROWS * pitch + at->cta / across * WAVEFRONT_ITEMS;
    uint64_t own = corner + 1 + (uint64_t)at->warp * WARP_LANES, row = at->step % HALO_ROWS;
    switch (at->step / HALO_ROWS) {
    case 0:
        emit_floats(out, OP_READ, 0x10, arguments->in, own + row * pitch, WARP_LANES);
        emit_arithmetic(out, &arguments->geometry, 10);
        return true;
    case 1:
        emit_floats(out, OP_READ, 0x20, arguments->in,
                    corner + row * pitch + (at->warp ? WAVEFRONT_ITEMS + 1 : 0), 1);
        emit_arithmetic(out, &arguments->geometry, 10);
        if (row + 1 == HALO_ROWS)
            emit_op(out, op_simple(OP_BAR));
        return true;
    default:
        emit_arithmetic(out, &arguments->geometry, 20);
        emit_floats(out, OP_WRITE, 0x30, arguments->out, own + (row + 1) * pitch, WARP_LANES);
        return row + 1 < STRIP_ROWS;
    }
}

static bool build_stencil(Trace *trace, const void *data, GError **error)
{
    const BenchmarkOptions *options = data;
    if (!benchmark_require_bytes(options->bytes, 32 * KIB, error))
        return false;
    uint64_t side =
        largest_side(options->bytes / 2 / FLOAT_BYTES, 2) / WAVEFRONT_ITEMS * WAVEFRONT_ITEMS;
    uint64_t pitch = side + PITCH_WORDS, grids[2];
    g_auto(Benchmark) benchmark = benchmark_begin(trace);
    grids[0] = benchmark_input(&benchmark, "a", (side + 2) * pitch);
    grids[1] = benchmark_input(&benchmark, "b", (side + 2) * pitch);
    NdRange range = {"stencil", {side / STRIP_ROWS, side}, {1, 64}, HALO_ROWS * 66 * 4, 52, 680};
    for (int i = 0; i < 2; i++) {
        Arguments arguments = {.in = grids[i], .out = grids[!i], .pitch = pitch};
        benchmark_queue(&benchmark, range, run_stencil, &arguments.geometry, sizeof arguments);
    }
    return benchmark_launch(&benchmark, options->passes, error);
}

static const Setting convolution_parameters[] = {
    FOOTPRINT_PARAMETER(BenchmarkOptions, "2MiB"),
    PASSES_PARAMETER(BenchmarkOptions, "1", "Launches"),
    {0},
};

static const Setting stencil_parameters[] = {
    FOOTPRINT_PARAMETER(BenchmarkOptions, "2MiB"),
    PASSES_PARAMETER(BenchmarkOptions, "5", "Sweeps"),
    {0},
};

const Workload simple_conv_workload = {"simple-conv", "MGPUSim's SC: a 3 x 3 mask over one image",
                                       convolution_parameters, sizeof(BenchmarkOptions),
                                       build_convolution};
const Workload stencil9_workload = {"stencil9",
                                    "MGPUSim's ST: a 9-point stencil, divided by bands of columns",
                                    stencil_parameters, sizeof(BenchmarkOptions), build_stencil};
