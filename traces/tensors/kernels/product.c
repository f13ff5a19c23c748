/* A CTA owns a tile of the result, and steps through the depth. Each step's loads overlap its
 * arithmetic. */
#include "traces/tensors/kernels/product.h"

#include "traces/tensors/kernels/access_batch.h"
#include "traces/workloads/toolkit/arithmetic.h"
#include "traces/workloads/toolkit/sampling.h"

#include <math.h>

enum {
    /* Tiles shrink to this when there are too few, as in the captured cuBLAS and cuDNN kernels. */
    SMALL_TILE = 32,
    LARGE_TILE = 128,
    MOST_THIN_ROWS = 16,
    ENOUGH_CTAS = REFERENCE_SMS * 9 / 10,
    LEAST_DEPTH_OF_SPLIT = 4096,
    /* Tiles go down this many rows before the next column, so that a wave's operands stay in L2. */
    TILES_DOWN_A_BAND = 16,
    /* CTAs of a cluster load what they share once. Without that, L2 cannot feed tensor cores. */
    CLUSTER_ROWS = 2,
    CLUSTER_COLUMNS = 4,
    PAGE_BYTES = 4096,
    STRIDED_STEP_DEPTH = 256,
    /* cuBLAS's kernels for a matrix and one vector, as captured. A CTA takes eight rows of weights
     * that run along the depth, or else a line's worth of columns with sixteen warps. */
    VECTOR_TILE_ALONG_DEPTH = 8,
    VECTOR_WARPS_ACROSS_DEPTH = 16,
    VECTOR_STEP_DEPTH = 64,
    CONVOLUTION_STEP_DEPTH = 8, /* of cuDNN's 32-bit kernel with small tiles */
};

typedef struct {
    Product product;
    uint64_t tile_rows, tile_columns, tiles_down, tiles_across;
    uint64_t cluster_rows, cluster_columns;
    uint64_t splits, step_depth, warps;
    double ns_per_depth;
} Arguments;

typedef struct {
    uint64_t first, end;
} Span;

/* The places that some of an axis's indices need. */
typedef struct {
    uint64_t offset_bytes, count, stride_bytes;
} Places;

/* Takes indices from the span up to the end of their outer turn. */
static Places take_places(const Axis *axis, Span *indices)
{
    uint64_t turn = indices->first / axis->length, from = indices->first % axis->length;
    uint64_t to = MIN(axis->length, from + indices->end - indices->first);
    indices->first += to - from;
    if (axis->span != axis->length) {
        from = from * axis->span / axis->length;
        to = divide_up(to * axis->span, axis->length);
    }
    from -= MIN(from, axis->halo);
    to = MIN(axis->span, to + axis->halo);
    return (Places){turn * axis->outer_stride_bytes + from * axis->stride_bytes,
                    axis->stride_bytes ? to - from : 1, axis->stride_bytes};
}

typedef struct {
    AccessBatch batch;
    uint64_t warp, warps;
} WarpShare;

static void add_rectangle(WarpShare *share, uint64_t address, uint64_t place_bytes, Places rows,
                          Places columns)
{
    bool runs_down =
        columns.count == 1 || (rows.count > 1 && rows.stride_bytes < columns.stride_bytes);
    Places inner = runs_down ? rows : columns, outer = runs_down ? columns : rows;
    address += rows.offset_bytes + columns.offset_bytes;
    uint64_t piece_bytes = place_bytes;
    if (outer.count == 1 && inner.stride_bytes > place_bytes)
        outer = inner;
    else
        piece_bytes += (inner.count - 1) * inner.stride_bytes;
    uint64_t first = share_start(outer.count, share->warp, share->warps);
    batch_add_rows(&share->batch, address + first * outer.stride_bytes, piece_bytes,
                   share_start(outer.count, share->warp + 1, share->warps) - first,
                   outer.stride_bytes);
}

/* The CTA's warps share out the block. */
static void emit_block(WarpShare *share, const Matrix *matrix, uint64_t batch, Span rows,
                       Span columns)
{
    uint64_t address = matrix->address + batch * matrix->batch_stride_bytes;
    while (matrix->place_bytes && rows.first < rows.end) {
        Places down = take_places(&matrix->rows, &rows);
        for (Span rest = columns; rest.first < rest.end;)
            add_rectangle(share, address, matrix->place_bytes, down,
                          take_places(&matrix->columns, &rest));
    }
    batch_end(&share->batch);
}

static Span share_of(Span whole, uint64_t index, uint64_t parts)
{
    return (Span){whole.first + share_start(whole.end - whole.first, index, parts),
                  whole.first + share_start(whole.end - whole.first, index + 1, parts)};
}

static Span piece_of(Span whole, uint64_t index, uint64_t length)
{
    return (Span){MIN(whole.end, whole.first + index * length),
                  MIN(whole.end, whole.first + (index + 1) * length)};
}

/* What tile `index` of `tiles` loads for its cluster. */
static Span cluster_share(Span whole, uint64_t index, uint64_t tiles, uint64_t cluster)
{
    return share_of(whole, index % cluster, MIN(cluster, tiles - index / cluster * cluster));
}

typedef struct {
    uint64_t batch, down, across;
    uint64_t tiles_down; /* of its batch */
    Span rows, columns, depth;
} Tile;

static Tile find_tile(const Arguments *arguments, uint64_t cta)
{
    const Product *product = &arguments->product;
    uint64_t tiles = arguments->tiles_down * arguments->tiles_across, index = cta % tiles;
    uint64_t band = index / (TILES_DOWN_A_BAND * arguments->tiles_across);
    uint64_t band_rows = MIN(TILES_DOWN_A_BAND, arguments->tiles_down - band * TILES_DOWN_A_BAND);
    index %= TILES_DOWN_A_BAND * arguments->tiles_across;
    Tile tile = {.batch = cta / tiles / arguments->splits,
                 .down = band * TILES_DOWN_A_BAND + index % band_rows,
                 .across = index / band_rows};
    Span rows = {0, product->rows};
    if (product->experts)
        rows = share_of(rows, tile.batch, product->batches);
    tile.tiles_down = divide_up(rows.end - rows.first, arguments->tile_rows);
    tile.rows = piece_of(rows, tile.down, arguments->tile_rows);
    tile.columns = piece_of((Span){0, product->columns}, tile.across, arguments->tile_columns);
    tile.depth =
        share_of((Span){0, product->depth}, cta / tiles % arguments->splits, arguments->splits);
    return tile;
}

static bool run_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *arguments = data;
    const Product *product = &arguments->product;
    Tile tile = find_tile(arguments, at->cta);
    if (tile.batch >= product->batches || tile.down >= tile.tiles_down)
        return false;
    WarpShare share;
    share.warp = at->warp;
    share.warps = arguments->warps;
    Span depth = piece_of(tile.depth, at->step, arguments->step_depth);
    uint64_t right_batch = product->experts > product->batches
                               ? sample_shuffled(product->expert_seed, tile.batch, product->experts)
                               : tile.batch;
    if (depth.first == depth.end) {
        batch_begin(&share.batch, out, OP_READ, 0x30);
        emit_block(&share, &product->addend, right_batch, tile.rows, tile.columns);
        batch_begin(&share.batch, out, OP_WRITE, 0x40);
        emit_block(&share, &product->result, tile.batch, tile.rows, tile.columns);
        return false;
    }
    batch_begin(&share.batch, out, OP_READ, 0x10);
    emit_block(
        &share, &product->left, tile.batch,
        cluster_share(tile.rows, tile.across, arguments->tiles_across, arguments->cluster_columns),
        depth);
    batch_begin(&share.batch, out, OP_READ, 0x20);
    emit_block(&share, &product->right, right_batch, depth,
               cluster_share(tile.columns, tile.down, tile.tiles_down, arguments->cluster_rows));
    emit_op(out, op_compute(
                     (uint64_t)ceil(arguments->ns_per_depth * (double)(depth.end - depth.first))));
    emit_op(out, op_simple(OP_BAR));
    return true;
}

static uint64_t tile_for(uint64_t length, uint64_t largest)
{
    return MIN(largest, length > 1 ? mask_for(length) + 1 : 1);
}

static bool is_contiguous(const Matrix *matrix, const Axis *axis)
{
    return axis->stride_bytes == matrix->place_bytes;
}

static bool is_vector_product(const Product *product, MultiplyRate rate)
{
    return product->rows == 1 && !rate.uses_tensor_cores && !product->is_convolution;
}

static bool is_vector_across_depth(const Product *product, MultiplyRate rate)
{
    return is_vector_product(product, rate) &&
           !is_contiguous(&product->right, &product->right.rows);
}

static uint64_t thin_tile_columns(const Product *product, MultiplyRate rate)
{
    if (product->thin_tile_columns)
        return product->thin_tile_columns;
    if (is_vector_product(product, rate))
        return is_vector_across_depth(product, rate) ? SMALL_TILE : VECTOR_TILE_ALONG_DEPTH;
    return LARGE_TILE / 2;
}

/* The largest tiles that leave work for nearly every SM. Returns how many there are. */
static uint64_t choose_tiles(Arguments *arguments, MultiplyRate rate)
{
    const Product *product = &arguments->product;
    uint64_t rows = product->experts ? divide_up(product->rows, product->batches) : product->rows;
    arguments->tile_rows = tile_for(rows, LARGE_TILE);
    uint64_t thin_columns = thin_tile_columns(product, rate);
    arguments->tile_columns = tile_for(product->columns, rows <= MOST_THIN_ROWS   ? thin_columns
                                                         : rate.uses_tensor_cores ? LARGE_TILE * 2
                                                                                  : LARGE_TILE);
    for (;;) {
        arguments->tiles_down = divide_up(rows, arguments->tile_rows);
        arguments->tiles_across = divide_up(product->columns, arguments->tile_columns);
        uint64_t tiles = arguments->tiles_down * arguments->tiles_across * product->batches;
        uint64_t *longer = arguments->tile_rows > arguments->tile_columns
                               ? &arguments->tile_rows
                               : &arguments->tile_columns;
        if (tiles >= ENOUGH_CTAS || *longer <= SMALL_TILE)
            return tiles;
        *longer /= 2;
    }
}

/* Real kernels take a line of each row at a time. A page at a time touches pages in the same order,
 * and replays far sooner. */
static uint64_t choose_step_depth(const Arguments *arguments, MultiplyRate rate)
{
    const Product *product = &arguments->product;
    const Axis *depth = &product->right.rows;
    if (product->is_convolution) {
        uint64_t small_tiles =
            divide_up(arguments->tile_rows * arguments->tile_columns, SMALL_TILE * SMALL_TILE);
        return MIN(STRIDED_STEP_DEPTH,
                   CONVOLUTION_STEP_DEPTH * small_tiles * (rate.uses_tensor_cores ? 4 : 1));
    }
    if (is_vector_across_depth(product, rate))
        return VECTOR_STEP_DEPTH;
    if (!is_contiguous(&product->right, depth) ||
        !is_contiguous(&product->left, &product->left.columns))
        return STRIDED_STEP_DEPTH;
    return MAX(1, PAGE_BYTES * depth->length / (depth->span * depth->stride_bytes));
}

TraceItem product_kernel(KernelSet *kernels, const char *name, const Product *product,
                         MultiplyRate rate)
{
    Arguments arguments = {.product = *product};
    if (product->experts <= product->batches)
        arguments.product.expert_seed = 0;
    uint64_t tiles = choose_tiles(&arguments, rate);
    g_assert(tiles);
    bool is_large = MIN(arguments.tile_rows, arguments.tile_columns) > SMALL_TILE;
    arguments.cluster_rows = is_large && rate.uses_tensor_cores ? CLUSTER_ROWS : 1;
    arguments.cluster_columns = is_large && rate.uses_tensor_cores ? CLUSTER_COLUMNS : 1;
    arguments.splits = MAX(1, MIN(REFERENCE_SMS / tiles, product->depth / LEAST_DEPTH_OF_SPLIT));
    arguments.step_depth = choose_step_depth(&arguments, rate);
    arguments.warps = is_vector_across_depth(product, rate) ? VECTOR_WARPS_ACROSS_DEPTH
                      : is_large                            ? 8
                                                            : 4;
    Launch shape =
        shape_of_ctas(tiles * arguments.splits, (uint32_t)arguments.warps, is_large ? 168 : 128);
    shape.uses_tensor_cores = rate.uses_tensor_cores;
    arguments.ns_per_depth =
        multiply_ns(&shape, rate, (double)(arguments.tile_rows * arguments.tile_columns));
    kernels->accessed_bytes += (double)tiles * (double)product->depth *
                               (double)(arguments.tile_rows + arguments.tile_columns);
    return kernel_set_launch(kernels, name, shape, run_warp, &arguments, sizeof arguments);
}

uint64_t experts_in_use(uint64_t experts, uint64_t experts_per_token, uint64_t tokens)
{
    double chance_unused = pow(1 - (double)experts_per_token / (double)experts, (double)tokens);
    return (uint64_t)round((double)experts * (1 - chance_unused));
}
