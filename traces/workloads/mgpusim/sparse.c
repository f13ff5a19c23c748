/* PageRank and SpMV on a square CSR matrix whose entries lie at uniformly random places. The matrix
 * is computed, and never stored. */
#include "traces/workloads/mgpusim/benchmark.h"
#include "traces/workloads/toolkit/sampling.h"

typedef struct {
    uint64_t bytes, passes, degree, seed;
} Options;

typedef struct {
    Geometry geometry;
    uint64_t offsets, columns, values, in, out;
    uint64_t rows, key;
    double degree;
} Arguments;

/* Each row starts at a random point of its even share, so lengths vary around the degree. */
static uint64_t row_start(const Arguments *matrix, uint64_t row)
{
    double shift =
        row && row < matrix->rows ? sample_fraction(hash_mix(~matrix->key + row)) - 0.5 : 0;
    return (uint64_t)(((double)row + shift) * matrix->degree);
}

/* A row's entries each fall in their own stretch of the columns, and so ascend. */
static uint64_t column_of(const Arguments *matrix, uint64_t start, uint64_t end, uint64_t entry)
{
    double place = (double)(entry - start) + sample_fraction(hash_mix(matrix->key + entry));
    return MIN((uint64_t)(place / (double)(end - start) * (double)matrix->rows), matrix->rows - 1);
}

static Arguments add_matrix(Benchmark *benchmark, const Options *options)
{
    double degree = (double)options->degree / MILLIONTHS;
    uint64_t rows = MAX((uint64_t)((double)options->bytes / FLOAT_BYTES / (3 + 2 * degree)), 1);
    Arguments matrix = {.rows = rows, .key = hash_mix(options->seed), .degree = degree};
    matrix.in = benchmark_input(benchmark, "in", rows);
    matrix.out = benchmark_array(benchmark, "out", rows);
    matrix.offsets = benchmark_input(benchmark, "offsets", rows + 1);
    matrix.columns = benchmark_input(benchmark, "columns", row_start(&matrix, rows));
    matrix.values = benchmark_input(benchmark, "values", row_start(&matrix, rows));
    return matrix;
}

/* A wavefront takes one row. */
static bool run_pagerank(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *matrix = data;
    uint64_t start = row_start(matrix, at->cta), end = row_start(matrix, at->cta + 1);
    uint64_t first = start + at->step * WAVEFRONT_ITEMS + (uint64_t)at->warp * WARP_LANES;
    uint32_t lanes = clipped_size(first, WARP_LANES, end);
    if (!at->step && !at->warp) {
        emit_floats(out, OP_WRITE, 0x10, matrix->out, at->cta, 1);
        emit_floats(out, OP_READ, 0x20, matrix->offsets, at->cta, 2);
        emit_op(out, op_simple(OP_WAIT));
    }
    if (lanes) {
        emit_floats(out, OP_READ, 0x30, matrix->columns, first, lanes);
        emit_op(out, op_simple(OP_WAIT));
        EMIT_WORDS(out, OP_READ, 0x40, matrix->in, lanes,
                   column_of(matrix, start, end, first + lane));
        emit_floats(out, OP_READ, 0x50, matrix->values, first, lanes);
        emit_arithmetic(out, &matrix->geometry, 18);
    } else if (!at->warp) {
        emit_arithmetic(out, &matrix->geometry, 60);
        emit_floats(out, OP_WRITE, 0x60, matrix->out, at->cta, 1);
    }
    return lanes;
}

static bool build_pagerank(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    g_auto(Benchmark) benchmark = benchmark_begin(trace);
    Arguments matrix = add_matrix(&benchmark, options);
    double steps = 1 + matrix.degree / WAVEFRONT_ITEMS;
    NdRange range = {"pagerank", {matrix.rows * WAVEFRONT_ITEMS}, {64}, 256, 3 * steps, 39 * steps};
    for (int i = 0; i < 2; i++) {
        benchmark_queue(&benchmark, range, run_pagerank, &matrix.geometry, sizeof matrix);
        uint64_t written = matrix.out;
        matrix.out = matrix.in;
        matrix.in = written;
    }
    return benchmark_launch(&benchmark, options->passes, error);
}

/* A work-item takes one row. */
static bool run_spmv(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *matrix = data;
    uint64_t first = 0, entries[WARP_LANES], columns[WARP_LANES];
    uint32_t lanes = warp_items(&matrix->geometry, at, &first), active = 0;
    if (!at->step) {
        emit_floats(out, OP_READ, 0x10, matrix->offsets, first, lanes);
        emit_floats(out, OP_READ, 0x20, matrix->offsets, first + 1, lanes);
        emit_op(out, op_simple(OP_WAIT));
    }
    for (uint64_t row = first, start = row_start(matrix, row), end = 0; row < first + lanes;
         row++, start = end) {
        end = row_start(matrix, row + 1);
        if (start + at->step < end) {
            entries[active] = start + at->step;
            columns[active++] = column_of(matrix, start, end, start + at->step);
        }
    }
    if (!active) {
        emit_floats(out, OP_WRITE, 0x60, matrix->out, first, lanes);
        return false;
    }
    EMIT_WORDS(out, OP_READ, 0x30, matrix->columns, active, entries[lane]);
    emit_words(out, OP_READ, 0x40, matrix->values, entries, active);
    emit_op(out, op_simple(OP_WAIT));
    emit_words(out, OP_READ, 0x50, matrix->in, columns, active);
    emit_arithmetic(out, &matrix->geometry, 12);
    return true;
}

static bool build_spmv(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    g_auto(Benchmark) benchmark = benchmark_begin(trace);
    Arguments matrix = add_matrix(&benchmark, options);
    benchmark_queue(
        &benchmark,
        (NdRange){"spmv", {matrix.rows}, {128}, 0, 3 + 6 * matrix.degree, 24 * matrix.degree},
        run_spmv, &matrix.geometry, sizeof matrix);
    return benchmark_repeat(&benchmark, options->passes, error);
}

#define SPARSE_PARAMETERS(default_passes)                                                          \
    FOOTPRINT_PARAMETER(Options, "2MiB"), PASSES_PARAMETER(Options, default_passes, "Launches"),   \
        SETTING_RATIO(Options, degree, "degree", "16", MILLIONTHS, 4096 * MILLIONTHS,              \
                      "Mean entries in a row"),                                                    \
        SEED_PARAMETER(Options, "Seed of the matrix")

static const Setting pagerank_parameters[] = {SPARSE_PARAMETERS("4"), {0}};
static const Setting spmv_parameters[] = {SPARSE_PARAMETERS("1"), {0}};

const Workload pagerank_pull_workload = {
    "pagerank-pull", "MGPUSim's PR: a wavefront gathers each row of a uniformly random matrix",
    pagerank_parameters, sizeof(Options), build_pagerank};
const Workload spmv_scalar_workload = {
    "spmv-scalar", "MGPUSim's SpMV: a work-item sums each row of a uniformly random matrix",
    spmv_parameters, sizeof(Options), build_spmv};
