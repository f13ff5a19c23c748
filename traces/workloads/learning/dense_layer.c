/* A CTA owns a tile of the result. It loads the operands' next slices into shared memory while it
 * multiplies the last ones. */
#include "traces/workloads/learning/dense_layer.h"

#include "traces/workloads/toolkit/arithmetic.h"

enum { SMALLEST_TILE = 16, LARGEST_TILE = 128, SLICE_BYTES = 16384, SLICES_IN_SHARED_MEMORY = 2 };

typedef struct {
    DenseLayer layer;
    uint32_t tile, slice_depth;
    uint64_t ctas_across, step_ns;
} Arguments;

/* A rectangle of a matrix whose rows are `pitch` numbers long. */
typedef struct {
    uint64_t matrix, pitch, row, column;
    uint32_t rows, columns;
} Rectangle;

/* The CTA's warps take turns, each covering as many rows as one access holds. */
static void emit_rectangle(Emitter *out, OpKind kind, uint64_t pc, Rectangle area, uint32_t warp)
{
    if (!area.columns)
        return;
    uint32_t row_bytes = area.columns * HALF_BYTES,
             rows_per_access = VECTOR_ACCESS_BYTES / row_bytes;
    for (uint32_t row = warp * rows_per_access; row < area.rows;
         row += WARPS_PER_CTA * rows_per_access) {
        TraceRun run = {area.matrix + ((area.row + row) * area.pitch + area.column) * HALF_BYTES,
                        (int64_t)(area.pitch * HALF_BYTES), row_bytes,
                        MIN(rows_per_access, area.rows - row)};
        if (area.columns == area.pitch)
            run = (TraceRun){.start = run.start, .bytes = run.bytes * run.count, .count = 1};
        emit_runs(out, kind, pc, &run, 1);
    }
}

static Rectangle slice_of(const Arguments *arguments, Operand operand, uint64_t first_row,
                          uint64_t all_rows, uint64_t k)
{
    uint32_t rows = clipped_size(first_row, arguments->tile, all_rows);
    uint32_t depth = clipped_size(k, arguments->slice_depth, arguments->layer.depth);
    if (operand.transposed)
        return (Rectangle){operand.address, all_rows, k, first_row, depth, rows};
    return (Rectangle){operand.address, arguments->layer.depth, first_row, k, rows, depth};
}

static bool run_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *arguments = data;
    const DenseLayer *layer = &arguments->layer;
    uint32_t tile = arguments->tile;
    uint64_t row = at->cta / arguments->ctas_across * tile,
             column = at->cta % arguments->ctas_across * tile;
    uint64_t k = at->step * arguments->slice_depth;
    if (k >= layer->depth) {
        emit_op(out, op_compute(arguments->step_ns));
        Rectangle result = {layer->out,
                            layer->columns,
                            row,
                            column,
                            clipped_size(row, tile, layer->rows),
                            clipped_size(column, tile, layer->columns)};
        emit_rectangle(out, OP_WRITE, 0x30, result, at->warp);
        return false;
    }
    emit_rectangle(out, OP_READ, 0x10, slice_of(arguments, layer->left, row, layer->rows, k),
                   at->warp);
    emit_rectangle(out, OP_READ, 0x20, slice_of(arguments, layer->right, column, layer->columns, k),
                   at->warp);
    if (k)
        emit_op(out, op_compute(arguments->step_ns));
    emit_op(out, op_simple(OP_BAR));
    return true;
}

/* The largest tile that the rows fill and that leaves work for half the SMs. */
static uint32_t choose_tile(const DenseLayer *layer)
{
    uint32_t tile = LARGEST_TILE;
    while (tile > SMALLEST_TILE &&
           (tile / 2 >= layer->rows ||
            divide_up(layer->rows, tile) * divide_up(layer->columns, tile) < REFERENCE_SMS / 2))
        tile /= 2;
    return tile;
}

TraceItem dense_layer_kernel(Program *program, const char *name, DenseLayer layer)
{
    uint32_t tile = choose_tile(&layer);
    uint32_t slice_depth = MIN(SLICE_BYTES / tile, VECTOR_ACCESS_BYTES) / HALF_BYTES;
    Launch shape = {.grid = {(uint32_t)divide_up(layer.columns, tile),
                             (uint32_t)divide_up(layer.rows, tile), 1},
                    .block = {THREADS_PER_CTA, 1, 1},
                    .registers = MAX(64, tile),
                    .shared_bytes =
                        (uint64_t)SLICES_IN_SHARED_MEMORY * 2 * tile * slice_depth * HALF_BYTES};
    double multiply_adds = (double)(MIN(slice_depth, layer.depth) * tile * tile) / WARPS_PER_CTA;
    Arguments arguments = {
        layer, tile, slice_depth, shape.grid[0],
        arithmetic_ns(&shape, multiply_adds / TENSOR_MULTIPLY_ADDS_PER_SM_CYCLE)};
    return program_shaped_kernel(program, name, shape, run_warp, &arguments, sizeof arguments);
}

double dense_layer_accesses(uint64_t weights, uint64_t batch)
{
    return 2 * (double)weights * (double)divide_up(batch, LARGEST_TILE) * HALF_BYTES /
           VECTOR_ACCESS_BYTES;
}

bool dense_layer_width(uint64_t bytes, uint64_t squares, uint64_t *width, GError **error)
{
    *width = largest_side(bytes / HALF_BYTES / squares, 2) / LAYER_WIDTH_UNIT * LAYER_WIDTH_UNIT;
    return *width || fail_input(error, "bytes must be at least %" PRIu64 " for this many layers",
                                squares * LAYER_WIDTH_UNIT * LAYER_WIDTH_UNIT * HALF_BYTES);
}
