/* A CTA holds a tile of one head's positions, and sweeps through those of the other side. Forwards,
 * it holds queries and sweeps keys; backwards, the other way round. */
#include "traces/tensors/kernels/attention.h"

#include "traces/tensors/kernels/access_batch.h"
#include "traces/workloads/toolkit/arithmetic.h"

#include <math.h>

enum { TILE = 128, WARPS = 4, LEAST_KEYS_OF_SPLIT = 2 * TILE, OPERANDS_OF_SIDE = 4 };

/* An estimate of what the softmax leaves of a product's rate. */
#define SHARE_OF_PRODUCT_RATE 0.7

typedef struct {
    HeadVectors operands[OPERANDS_OF_SIDE];
    uint64_t first_written; /* the operands before it are read */
    uint64_t positions;
    uint64_t heads_sharing; /* the CTAs' heads for each of its own */
} Side;

typedef struct {
    Side held, swept;
    uint64_t sequences, heads, tiles, splits;
    uint64_t is_causal, is_backward;
    double ns_per_position;
} Arguments;

typedef struct {
    uint64_t sequence, head, first, end;
} Positions;

static void emit_side(const Side *side, OpKind kind, uint64_t pc, Positions at, uint32_t warp,
                      Emitter *out)
{
    uint64_t first = share_start(at.end - at.first, warp, WARPS);
    uint64_t count = share_start(at.end - at.first, warp + 1, WARPS) - first;
    for (uint64_t i = 0; i < OPERANDS_OF_SIDE; i++) {
        const HeadVectors *vectors = &side->operands[i];
        if ((i >= side->first_written) != (kind == OP_WRITE))
            continue;
        AccessBatch batch;
        batch_begin(&batch, out, kind, pc + 0x10 * i);
        batch_add_rows(&batch,
                       vectors->address + at.sequence * vectors->sequence_stride_bytes +
                           at.head / side->heads_sharing * vectors->head_stride_bytes +
                           (at.first + first) * vectors->position_stride_bytes,
                       vectors->vector_bytes, count, vectors->position_stride_bytes);
        batch_end(&batch);
    }
}

/* What a causal mask leaves of the other side. */
static Positions visible_from(const Arguments *arguments, Positions held)
{
    Positions swept = {held.sequence, held.head, 0, arguments->swept.positions};
    uint64_t from_first = arguments->held.positions - held.first;
    uint64_t after_last = arguments->held.positions - held.end;
    if (arguments->is_causal && arguments->is_backward)
        swept.first = swept.end - MIN(swept.end, from_first);
    else if (arguments->is_causal)
        swept.end -= MIN(swept.end, after_last);
    return swept;
}

static bool run_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *arguments = data;
    uint64_t split = at->cta % arguments->splits, tile = at->cta / arguments->splits;
    uint64_t head = tile / arguments->tiles;
    if (head >= arguments->sequences * arguments->heads)
        return false;
    /* The longest sweeps start first. */
    tile %= arguments->tiles;
    tile = arguments->is_backward ? tile : arguments->tiles - 1 - tile;
    Positions held = {head / arguments->heads, head % arguments->heads, tile * TILE,
                      MIN(arguments->held.positions, (tile + 1) * TILE)};
    Positions swept = visible_from(arguments, held);
    uint64_t visible = swept.end - swept.first;
    swept.end = swept.first + share_start(visible, split + 1, arguments->splits);
    swept.first += share_start(visible, split, arguments->splits) + at->step * TILE;
    if (!at->step)
        emit_side(&arguments->held, OP_READ, 0x10, held, at->warp, out);
    if (swept.first >= swept.end) {
        emit_side(&arguments->held, OP_WRITE, 0x10, held, at->warp, out);
        return false;
    }
    swept.end = MIN(swept.end, swept.first + TILE);
    emit_side(&arguments->swept, OP_READ, 0x110, swept, at->warp, out);
    emit_op(out, op_compute((uint64_t)ceil(arguments->ns_per_position *
                                           (double)(swept.end - swept.first))));
    emit_side(&arguments->swept, OP_WRITE, 0x110, swept, at->warp, out);
    emit_op(out, op_simple(OP_BAR));
    return true;
}

/* With one query, the heads that share keys stand in for positions, so the keys are read once. */
static void pack_heads(Arguments *arguments)
{
    uint64_t sharing = arguments->swept.heads_sharing;
    for (unsigned i = 0; i < OPERANDS_OF_SIDE; i++) {
        HeadVectors *vectors = &arguments->held.operands[i];
        vectors->position_stride_bytes = vectors->head_stride_bytes;
        vectors->head_stride_bytes *= sharing;
    }
    arguments->heads /= sharing;
    arguments->held.positions = sharing;
    arguments->swept.heads_sharing = 1;
    arguments->is_causal = false;
}

static Arguments arrange(const Attention *a)
{
    uint64_t sharing = a->heads / a->key_heads;
    Arguments arguments = {.sequences = a->sequences,
                           .heads = a->heads,
                           .is_causal = a->is_causal,
                           .is_backward = a->output_gradient.vector_bytes > 0};
    if (arguments.is_backward) {
        arguments.held =
            (Side){{a->key, a->value, a->key_gradient, a->value_gradient}, 2, a->keys, sharing};
        arguments.swept =
            (Side){{a->query, a->output, a->output_gradient, a->query_gradient}, 3, a->queries, 1};
        return arguments;
    }
    arguments.held = (Side){{a->query, a->mask, a->output}, 2, a->queries, 1};
    arguments.swept = (Side){{a->key, a->value}, 2, a->keys, sharing};
    if (a->queries == 1)
        pack_heads(&arguments);
    return arguments;
}

TraceItem attention_kernel(KernelSet *kernels, const char *name, const Attention *attention,
                           MultiplyRate rate)
{
    Arguments arguments = arrange(attention);
    arguments.tiles = divide_up(arguments.held.positions, TILE);
    uint64_t tiles = arguments.sequences * arguments.heads * arguments.tiles;
    /* A few tiles would leave most SMs idle, so they share out the keys. */
    arguments.splits =
        MAX(1, MIN(2 * REFERENCE_SMS / tiles, arguments.swept.positions / LEAST_KEYS_OF_SPLIT));
    Launch shape = shape_of_ctas(tiles * arguments.splits, WARPS, 255);
    shape.uses_tensor_cores = rate.uses_tensor_cores;
    /* The backward pass computes the scores again, and then four products. */
    double products = arguments.is_backward ? 5 : 2;
    rate.tflops *= SHARE_OF_PRODUCT_RATE;
    arguments.ns_per_position = multiply_ns(
        &shape, rate,
        products * (double)(MIN(TILE, arguments.held.positions) * attention->head_width));
    kernels->accessed_bytes +=
        2 * (double)tiles * (double)arguments.swept.positions * (double)attention->key.vector_bytes;
    return kernel_set_launch(kernels, name, shape, run_warp, &arguments, sizeof arguments);
}
