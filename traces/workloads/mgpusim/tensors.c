#include "traces/workloads/mgpusim/tensors.h"

enum { MOST_OPERANDS = 4, GEMM_TILE = 16, IM2COL_TILE = 8, INDEX_TABLES = 3 };

typedef struct {
    Geometry geometry;
    uint64_t reads[MOST_OPERANDS], lengths[MOST_OPERANDS], writes[MOST_OPERANDS];
    unsigned read_count, write_count;
} MapArguments;

typedef struct {
    Geometry geometry;
    uint64_t a, b, c, out, rows, depth;
} GemmArguments;

/* The source of an element is `origin` plus its index times `strides`, modulo 2^64. A sum adds up
 * `terms` such elements. */
typedef struct {
    Geometry geometry;
    uint64_t in, out, out_indices, in_indices, tables[INDEX_TABLES];
    Shape shape;
    uint64_t origin, strides[MOST_AXES], terms, term_stride;
    unsigned source_axes;
} ReindexArguments;

typedef struct {
    Geometry geometry;
    uint64_t in, out, mask, channels, side, out_side, rows;
    Window window;
} WindowArguments;

uint64_t shape_words(Shape shape)
{
    uint64_t words = 1;
    for (unsigned axis = 0; axis < shape.axes; axis++)
        words *= shape.size[axis];
    return words;
}

Tensor tensor_input(Benchmark *benchmark, const char *name, Shape shape)
{
    return (Tensor){benchmark_input(benchmark, name, shape_words(shape)), shape};
}

static Tensor result_new(Benchmark *benchmark, const char *name, Shape shape)
{
    return (Tensor){benchmark_array(benchmark, name, shape_words(shape)), shape};
}

static NdRange item_for_each(const char *name, Shape shape, double accesses)
{
    return (NdRange){name, {shape_words(shape)}, {64}, 0, accesses, 8 * accesses};
}

static bool run_map(const void *data, const WarpPosition *at, Emitter *out)
{
    const MapArguments *map = data;
    uint64_t first = 0;
    uint32_t lanes = warp_items(&map->geometry, at, &first);
    for (uint64_t i = 0; i < map->read_count; i++)
        if (first + lanes <= map->lengths[i])
            emit_floats(out, OP_READ, 0x10 + 0x10 * i, map->reads[i], first, lanes);
        else
            EMIT_WORDS(out, OP_READ, 0x10 + 0x10 * i, map->reads[i], lanes,
                       (first + lane) % map->lengths[i]);
    emit_arithmetic(out, &map->geometry, (uint64_t)8 * (map->read_count + map->write_count));
    for (uint64_t i = 0; i < map->write_count; i++)
        emit_floats(out, OP_WRITE, 0x100 + 0x10 * i, map->writes[i], first, lanes);
    return false;
}

static void queue_map(Benchmark *benchmark, const char *name, const Tensor *reads,
                      unsigned read_count, const Tensor *writes, unsigned write_count)
{
    MapArguments map = {.read_count = read_count, .write_count = write_count};
    for (unsigned i = 0; i < read_count; i++) {
        map.reads[i] = reads[i].address;
        map.lengths[i] = shape_words(reads[i].shape);
    }
    for (unsigned i = 0; i < write_count; i++)
        map.writes[i] = writes[i].address;
    benchmark_queue(benchmark, item_for_each(name, writes->shape, read_count + write_count),
                    run_map, &map.geometry, sizeof map);
}

Tensor tensor_map(Benchmark *benchmark, const char *name, Shape shape, const Tensor *inputs,
                  unsigned count)
{
    Tensor result = result_new(benchmark, name, shape);
    queue_map(benchmark, name, inputs, count, &result, 1);
    return result;
}

Tensor tensor_copy(Benchmark *benchmark, Tensor tensor)
{
    return tensor_map(benchmark, "copy", tensor.shape, &tensor, 1);
}

void tensor_copy_into(Benchmark *benchmark, Tensor from, uint64_t address)
{
    queue_map(benchmark, "copy", &from, 1, &(Tensor){address, from.shape}, 1);
}

void tensor_adam(Benchmark *benchmark, const Tensor tensors[4])
{
    queue_map(benchmark, "adam", tensors, 4, tensors + 1, 3);
}

static bool run_gemm(const void *data, const WarpPosition *at, Emitter *out)
{
    const GemmArguments *gemm = data;
    const uint32_t warp_rows = WARP_LANES / GEMM_TILE;
    uint64_t columns = gemm->geometry.items, across = gemm->geometry.groups_across;
    uint64_t x = at->cta % across * GEMM_TILE;
    uint64_t y = at->cta / across * GEMM_TILE + (uint64_t)at->warp * warp_rows;
    uint32_t width = clipped_size(x, GEMM_TILE, columns),
             rows = clipped_size(y, warp_rows, gemm->rows);
    if (!rows || at->step == gemm->depth) {
        emit_rows(out, OP_READ, 0x30, gemm->c, y * columns + x, width, rows, columns);
        emit_rows(out, OP_WRITE, 0x40, gemm->out, y * columns + x, width, rows, columns);
        return false;
    }
    emit_rows(out, OP_READ, 0x10, gemm->a, y * gemm->depth + at->step, 1, rows, gemm->depth);
    emit_floats(out, OP_READ, 0x20, gemm->b, at->step * columns + x, width);
    emit_arithmetic(out, &gemm->geometry, 12);
    return true;
}

Tensor tensor_gemm(Benchmark *benchmark, Tensor a, Tensor b, Tensor c)
{
    uint64_t rows = a.shape.size[0], depth = a.shape.size[1], columns = b.shape.size[1];
    Tensor result = result_new(benchmark, "product", shape_2d(rows, columns));
    GemmArguments gemm = {{0}, a.address, b.address, c.address, result.address, rows, depth};
    NdRange range = {"gemm", {columns, rows},       {GEMM_TILE, GEMM_TILE},
                     0,      2 * (double)depth + 2, 12 * (double)depth};
    benchmark_queue(benchmark, range, run_gemm, &gemm.geometry, sizeof gemm);
    return result;
}

static uint64_t source_of(const ReindexArguments *reindex, uint64_t index, uint64_t term)
{
    uint64_t source = reindex->origin + term * reindex->term_stride;
    for (unsigned axis = reindex->shape.axes; axis--; index /= reindex->shape.size[axis])
        source += index % reindex->shape.size[axis] * reindex->strides[axis];
    return source;
}

/* One pass over the axes: each step reads a table, and one word for each item of a scratch array.
 */
static void emit_axes(Emitter *out, const ReindexArguments *reindex, unsigned table, OpKind kind,
                      bool of_source, uint64_t first, uint32_t lanes)
{
    uint64_t axes = of_source ? reindex->source_axes : reindex->shape.axes;
    for (uint64_t axis = 0; axis < axes; axis++) {
        emit_floats(out, OP_READ, 0x10 + 0x20 * table, reindex->tables[table], axis, 1);
        emit_floats(out, kind, 0x20 + 0x20 * table,
                    of_source ? reindex->in_indices : reindex->out_indices, first * axes,
                    lanes * axes);
        emit_arithmetic(out, &reindex->geometry, 12);
    }
}

/* These kernels keep each item's indices in global memory, which is most of their traffic. */
static bool run_reindex(const void *data, const WarpPosition *at, Emitter *out)
{
    const ReindexArguments *reindex = data;
    uint64_t first = 0;
    uint32_t lanes = warp_items(&reindex->geometry, at, &first);
    if (!lanes || at->step == reindex->terms) {
        emit_floats(out, OP_WRITE, 0x110, reindex->out, first, lanes);
        return false;
    }
    if (!at->step)
        emit_axes(out, reindex, 0, OP_WRITE, false, first, lanes);
    emit_axes(out, reindex, 1, OP_READ, false, first, lanes);
    emit_axes(out, reindex, 1, OP_WRITE, true, first, lanes);
    emit_axes(out, reindex, 2, OP_READ, true, first, lanes);
    EMIT_WORDS(out, OP_READ, 0x100, reindex->in, lanes, source_of(reindex, first + lane, at->step));
    return true;
}

static ReindexArguments identity_of(Tensor tensor)
{
    ReindexArguments reindex = {
        .in = tensor.address, .shape = tensor.shape, .terms = 1, .source_axes = tensor.shape.axes};
    uint64_t stride = 1;
    for (unsigned axis = tensor.shape.axes; axis--; stride *= tensor.shape.size[axis])
        reindex.strides[axis] = stride;
    return reindex;
}

static Tensor queue_reindex(Benchmark *benchmark, const char *name, ReindexArguments reindex)
{
    uint64_t words = shape_words(reindex.shape);
    Tensor result = result_new(benchmark, name, reindex.shape);
    reindex.out = result.address;
    for (int i = 0; i < INDEX_TABLES; i++)
        reindex.tables[i] = benchmark_input(benchmark, "axes", MOST_AXES);
    reindex.out_indices = benchmark_array(benchmark, "indices", words * reindex.shape.axes);
    reindex.in_indices = benchmark_array(benchmark, "indices", words * reindex.source_axes);
    double accesses = (double)reindex.source_axes * (2 + 6 * (double)reindex.terms);
    benchmark_queue(benchmark, item_for_each(name, reindex.shape, accesses), run_reindex,
                    &reindex.geometry, sizeof reindex);
    return result;
}

Tensor tensor_swap_first_axes(Benchmark *benchmark, Tensor tensor)
{
    ReindexArguments plain = identity_of(tensor), swapped = plain;
    for (int axis = 0; axis < 2; axis++) {
        swapped.shape.size[axis] = plain.shape.size[!axis];
        swapped.strides[axis] = plain.strides[!axis];
    }
    return queue_reindex(benchmark, "permute", swapped);
}

Tensor tensor_rotate(Benchmark *benchmark, Tensor tensor)
{
    ReindexArguments reindex = identity_of(tensor);
    for (unsigned axis = tensor.shape.axes - 2; axis < tensor.shape.axes; axis++) {
        reindex.origin += (tensor.shape.size[axis] - 1) * reindex.strides[axis];
        reindex.strides[axis] = -reindex.strides[axis];
    }
    return queue_reindex(benchmark, "rotate", reindex);
}

Tensor tensor_dilate_by_one(Benchmark *benchmark, Tensor tensor)
{
    return queue_reindex(benchmark, "dilate", identity_of(tensor));
}

Tensor tensor_sum(Benchmark *benchmark, Tensor tensor, unsigned axis)
{
    ReindexArguments reindex = identity_of(tensor);
    reindex.terms = tensor.shape.size[axis];
    reindex.term_stride = reindex.strides[axis];
    for (reindex.shape.axes--; axis < reindex.shape.axes; axis++) {
        reindex.shape.size[axis] = reindex.shape.size[axis + 1];
        reindex.strides[axis] = reindex.strides[axis + 1];
    }
    return queue_reindex(benchmark, "sum", reindex);
}

/* Places in the padding wrap round to large numbers. */
static uint64_t pixel_of(const WindowArguments *im2col, uint64_t column, uint64_t row)
{
    uint64_t side = im2col->side, out_side = im2col->out_side, window = im2col->window.side;
    uint64_t x = column % out_side + row % window - im2col->window.padding;
    uint64_t y = column / out_side % out_side + row / window % window - im2col->window.padding;
    uint64_t plane = column / out_side / out_side * im2col->channels + row / window / window;
    return x < side && y < side ? (plane * side + y) * side + x : NO_WORD;
}

static bool run_im2col(const void *data, const WarpPosition *at, Emitter *out)
{
    const WindowArguments *im2col = data;
    const uint32_t warp_rows = WARP_LANES / IM2COL_TILE;
    uint64_t columns = im2col->geometry.items, across = im2col->geometry.groups_across;
    uint64_t x = at->cta % across * IM2COL_TILE;
    uint64_t y = at->cta / across * IM2COL_TILE + (uint64_t)at->warp * warp_rows;
    uint32_t width = clipped_size(x, IM2COL_TILE, columns);
    uint32_t rows = clipped_size(y, warp_rows, im2col->rows);
    emit_arithmetic(out, &im2col->geometry, 170);
    EMIT_WORDS(out, OP_READ, 0x10, im2col->in, width * rows,
               pixel_of(im2col, x + lane % width, y + lane / width));
    emit_rows(out, OP_WRITE, 0x20, im2col->out, y * columns + x, width, rows, columns);
    return false;
}

Tensor tensor_im2col(Benchmark *benchmark, Tensor images, Window window)
{
    uint64_t channels = images.shape.size[1], side = images.shape.size[2];
    uint64_t out_side = side + 2 * window.padding - window.side + 1;
    uint64_t rows = channels * window.side * window.side;
    uint64_t columns = images.shape.size[0] * out_side * out_side;
    Tensor result = result_new(benchmark, "columns", shape_2d(rows, columns));
    WindowArguments im2col = {{0},  images.address, result.address, 0,     channels,
                              side, out_side,       rows,           window};
    benchmark_queue(benchmark,
                    (NdRange){"im2col", {columns, rows}, {IM2COL_TILE, IM2COL_TILE}, 0, 2, 170},
                    run_im2col, &im2col.geometry, sizeof im2col);
    return result;
}

static bool run_pool(const void *data, const WarpPosition *at, Emitter *out)
{
    const WindowArguments *pool = data;
    uint64_t first = 0, side = pool->side, half = side / 2;
    uint32_t lanes = warp_items(&pool->geometry, at, &first);
    for (uint64_t corner = 0; corner < 4; corner++)
        EMIT_WORDS(out, OP_READ, 0x10, pool->in, lanes,
                   ((first + lane) / half * 2 + corner / 2) * side + (first + lane) % half * 2 +
                       corner % 2);
    emit_arithmetic(out, &pool->geometry, 40);
    emit_floats(out, OP_WRITE, 0x20, pool->out, first, lanes);
    emit_floats(out, OP_WRITE, 0x30, pool->mask, first, pool->mask ? lanes : 0);
    return false;
}

static bool run_unpool(const void *data, const WarpPosition *at, Emitter *out)
{
    const WindowArguments *pool = data;
    uint64_t first = 0, side = pool->side;
    uint32_t lanes = warp_items(&pool->geometry, at, &first);
    for (uint64_t i = !pool->mask; i < 2; i++)
        EMIT_WORDS(out, OP_READ, 0x10 + 0x10 * i, i ? pool->in : pool->mask, lanes,
                   (first + lane) / side / 2 * (side / 2) + (first + lane) % side / 2);
    emit_arithmetic(out, &pool->geometry, 40);
    emit_floats(out, OP_WRITE, 0x30, pool->out, first, lanes);
    return false;
}

Tensor tensor_pool(Benchmark *benchmark, Tensor images, Tensor *mask)
{
    const uint64_t *size = images.shape.size;
    Tensor result = result_new(benchmark, "pooled", shape_4d(size[0], size[1], size[2] / 2));
    if (mask)
        *mask = result_new(benchmark, "mask", result.shape);
    WindowArguments pool = {.in = images.address,
                            .out = result.address,
                            .mask = mask ? mask->address : 0,
                            .side = size[2]};
    benchmark_queue(benchmark, item_for_each("pool", result.shape, 5), run_pool, &pool.geometry,
                    sizeof pool);
    return result;
}

Tensor tensor_unpool(Benchmark *benchmark, Tensor gradient, const Tensor *mask)
{
    const uint64_t *size = gradient.shape.size;
    Tensor result = result_new(benchmark, "unpooled", shape_4d(size[0], size[1], 2 * size[2]));
    WindowArguments pool = {.in = gradient.address,
                            .out = result.address,
                            .mask = mask ? mask->address : 0,
                            .side = 2 * size[2]};
    benchmark_queue(benchmark, item_for_each("unpool", result.shape, 3), run_unpool, &pool.geometry,
                    sizeof pool);
    return result;
}
