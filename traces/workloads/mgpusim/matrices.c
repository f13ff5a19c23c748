/* The benchmarks on dense matrices: transpose, multiplication, ATAX and BICG. */
#include "traces/workloads/mgpusim/benchmark.h"

/* In the tiled kernels a work-item takes four rows of four words. */
enum { QUAD = 4, TRANSPOSE_TILE = 64, PRODUCT_TILE = 32 };

typedef struct {
    uint64_t bytes, passes, inner;
} ProductOptions;

typedef struct {
    Geometry geometry;
    uint64_t a, b, c;
    uint64_t side, inner;
} TileArguments;

typedef struct {
    Geometry geometry;
    uint64_t matrix, vector, sums;
    bool along_rows, clears_sums;
} VectorArguments;

/* Work-groups take their tiles along diagonals. */
static bool run_transpose(const void *data, const WarpPosition *at, Emitter *out)
{
    const TileArguments *arguments = data;
    const uint32_t rows = 2;
    uint64_t side = arguments->side, across = arguments->geometry.groups_across;
    uint64_t u = at->cta % across * TRANSPOSE_TILE;
    uint64_t v = (at->cta % across + at->cta / across) % across * TRANSPOSE_TILE;
    uint64_t row = (uint64_t)at->warp * rows * QUAD;
    for (uint64_t k = 0; k < QUAD; k++) {
        emit_rows(out, OP_READ, 0x10 + 0x10 * k, arguments->a, (u + row + k) * side + v,
                  TRANSPOSE_TILE, rows, QUAD * side);
        emit_arithmetic(out, &arguments->geometry, 26);
    }
    emit_op(out, op_simple(OP_BAR));
    for (uint64_t k = 0; k < QUAD; k++)
        emit_rows(out, OP_WRITE, 0x100 + 0x10 * k, arguments->b, (v + row + k) * side + u,
                  TRANSPOSE_TILE, rows, QUAD * side);
    return false;
}

static bool build_transpose(Trace *trace, const void *data, GError **error)
{
    const BenchmarkOptions *options = data;
    if (!benchmark_require_bytes(options->bytes, 32 * KIB, error))
        return false;
    uint64_t side =
        largest_side(options->bytes / 2 / FLOAT_BYTES, 2) / TRANSPOSE_TILE * TRANSPOSE_TILE;
    g_auto(Benchmark) benchmark = benchmark_begin(trace);
    TileArguments arguments = {.a = benchmark_input(&benchmark, "in", side * side), .side = side};
    arguments.b = benchmark_array(&benchmark, "out", side * side);
    benchmark_queue(&benchmark,
                    (NdRange){"transpose", {side / QUAD, side / QUAD}, {16, 16}, 16384, 8, 104},
                    run_transpose, &arguments.geometry, sizeof arguments);
    return benchmark_repeat(&benchmark, options->passes, error);
}

/* MGPUSim takes the row of A from the index within the work-group, so only A's first 32 rows are
 * read. That is kept, since the papers' results have it. */
static bool run_product(const void *data, const WarpPosition *at, Emitter *out)
{
    const TileArguments *arguments = data;
    const uint32_t rows = 4;
    uint64_t side = arguments->side, inner = arguments->inner, depth = at->step * PRODUCT_TILE;
    uint64_t across = arguments->geometry.groups_across, row = (uint64_t)at->warp * rows * QUAD;
    uint64_t x = at->cta % across * PRODUCT_TILE, y = at->cta / across * PRODUCT_TILE;
    if (depth == inner) {
        for (uint64_t k = 0; k < QUAD; k++)
            emit_rows(out, OP_WRITE, 0x200 + 0x10 * k, arguments->c, (y + row + k) * side + x,
                      PRODUCT_TILE, rows, QUAD * side);
        return false;
    }
    for (uint64_t k = 0; k < QUAD; k++) {
        emit_rows(out, OP_READ, 0x10 + 0x10 * k, arguments->a, (row + k) * inner + depth,
                  PRODUCT_TILE, rows, QUAD * inner);
        emit_op(out, op_simple(OP_WAIT));
    }
    emit_op(out, op_simple(OP_BAR));
    for (uint64_t j = 0; j < PRODUCT_TILE; j++) {
        emit_floats(out, OP_READ, 0x100 + 0x10 * (j % QUAD), arguments->b, (depth + j) * side + x,
                    PRODUCT_TILE);
        if (j % QUAD == QUAD - 1)
            emit_arithmetic(out, &arguments->geometry, 117);
    }
    emit_op(out, op_simple(OP_BAR));
    return true;
}

static bool build_product(Trace *trace, const void *data, GError **error)
{
    const ProductOptions *options = data;
    uint64_t words = options->bytes / FLOAT_BYTES;
    uint64_t inner = options->inner / PRODUCT_TILE * PRODUCT_TILE;
    bool is_square = options->inner == SETTING_AUTO;
    uint64_t least_words = PRODUCT_TILE * (PRODUCT_TILE + 2 * (is_square ? PRODUCT_TILE : inner));
    if (!benchmark_require_bytes(options->bytes, least_words * FLOAT_BYTES, error))
        return false;
    uint64_t side =
        is_square ? largest_side(words / 3, 2) : largest_side(words + inner * inner, 2) - inner;
    side -= side % PRODUCT_TILE;
    inner = is_square ? side : inner;
    g_auto(Benchmark) benchmark = benchmark_begin(trace);
    TileArguments arguments = {.side = side, .inner = inner};
    arguments.a = benchmark_input(&benchmark, "a", side * inner);
    arguments.b = benchmark_input(&benchmark, "b", inner * side);
    arguments.c = benchmark_array(&benchmark, "c", side * side);
    double steps = (double)inner / PRODUCT_TILE;
    benchmark_queue(
        &benchmark,
        (NdRange){
            "multiply", {side / QUAD, side / QUAD}, {8, 8}, 4096, 36 * steps + 4, 936 * steps},
        run_product, &arguments.geometry, sizeof arguments);
    return benchmark_repeat(&benchmark, options->passes, error);
}

/* A work-item sums one row or column, and stores the running sum at every step. */
static bool run_vector_product(const void *data, const WarpPosition *at, Emitter *out)
{
    const VectorArguments *arguments = data;
    uint64_t first = 0, side = arguments->geometry.items;
    uint32_t lanes = warp_items(&arguments->geometry, at, &first);
    if (!lanes)
        return false;
    if (!at->step)
        emit_floats(out, arguments->clears_sums ? OP_WRITE : OP_READ, 0x10, arguments->sums, first,
                    lanes);
    emit_floats(out, OP_READ, 0x20, arguments->vector, at->step, 1);
    if (arguments->along_rows)
        emit_strided(out, OP_READ, 0x30,
                     arguments->matrix + (first * side + at->step) * FLOAT_BYTES, lanes,
                     side * FLOAT_BYTES);
    else
        emit_floats(out, OP_READ, 0x30, arguments->matrix, at->step * side + first, lanes);
    emit_arithmetic(out, &arguments->geometry, 9);
    emit_floats(out, OP_WRITE, 0x40, arguments->sums, first, lanes);
    return at->step + 1 < side;
}

/* ATAX multiplies the transpose by its first product, and BICG by a second input. */
static bool build_vector_products(Trace *trace, const BenchmarkOptions *options, bool is_bicg,
                                  GError **error)
{
    uint64_t side = largest_side(options->bytes / FLOAT_BYTES, 2);
    g_auto(Benchmark) benchmark = benchmark_begin(trace);
    VectorArguments arguments = {.along_rows = true, .clears_sums = is_bicg};
    arguments.matrix = benchmark_input(&benchmark, "a", side * side);
    arguments.vector = benchmark_input(&benchmark, "x", side);
    arguments.sums = benchmark_array(&benchmark, "row_sums", side);
    NdRange range = {"rows", {side}, {256}, 0, 3 * (double)side, 9 * (double)side};
    benchmark_queue(&benchmark, range, run_vector_product, &arguments.geometry, sizeof arguments);
    arguments.vector = is_bicg ? benchmark_input(&benchmark, "r", side) : arguments.sums;
    arguments.sums = benchmark_array(&benchmark, "column_sums", side);
    arguments.along_rows = false;
    range.name = "columns";
    benchmark_queue(&benchmark, range, run_vector_product, &arguments.geometry, sizeof arguments);
    return benchmark_repeat(&benchmark, options->passes, error);
}

static bool build_atax(Trace *trace, const void *options, GError **error)
{
    return build_vector_products(trace, options, false, error);
}

static bool build_bicg(Trace *trace, const void *options, GError **error)
{
    return build_vector_products(trace, options, true, error);
}

static const Setting parameters[] = {
    FOOTPRINT_PARAMETER(BenchmarkOptions, "4MiB"),
    PASSES_PARAMETER(BenchmarkOptions, "1", "Repetitions"),
    {0},
};

static const Setting product_parameters[] = {
    FOOTPRINT_PARAMETER(ProductOptions, "1MiB"),
    PASSES_PARAMETER(ProductOptions, "1", "Launches"),
    SETTING_QUANTITY(UNIT_COUNT, SETTING_MAY_BE_AUTO, ProductOptions, inner, "inner", "auto",
                     PRODUCT_TILE, 1 << 20,
                     "Length of the dimension that is summed over; auto makes the matrices square"),
    {0},
};

const Workload tile_transpose_workload = {"tile-transpose",
                                          "MGPUSim's MT: transposes tiles of 64 x 64, by diagonals",
                                          parameters, sizeof(BenchmarkOptions), build_transpose};
const Workload tile_matmul_workload = {"tile-matmul",
                                       "MGPUSim's MM: 4 x 4 results for each work-item",
                                       product_parameters, sizeof(ProductOptions), build_product};
const Workload atax_workload = {"atax", "MGPUSim's ATAX: a matrix by rows, and then by columns",
                                parameters, sizeof(BenchmarkOptions), build_atax};
const Workload bicg_workload = {"bicg", "MGPUSim's BICG: as atax, with two independent products",
                                parameters, sizeof(BenchmarkOptions), build_bicg};
