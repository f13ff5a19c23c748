#include "traces/tensors/kernels/streaming.h"

#include "traces/tensors/kernels/access_batch.h"
#include "traces/workloads/toolkit/sampling.h"

/* PyTorch gives a warp 1 KiB of floats. A long kernel takes a page, which replays sooner. */
enum { WARPS = 4, SHORT_CHUNK_BYTES = 1024, LONG_CHUNK_BYTES = 4096, MOST_SHORT_WARPS = 1 << 14 };

typedef struct {
    StreamOperand operand;
    uint64_t bytes;
    uint64_t first_warp, warps; /* of its job */
} Stream;

typedef struct {
    uint64_t chunk_bytes, compute_ns, count;
    Stream streams[];
} Arguments;

static void add_drawn_rows(AccessBatch *batch, const StreamOperand *operand, uint64_t offset,
                           uint64_t end)
{
    const RowDraw *draw = &operand->draw;
    uint64_t table_rows = extent_bytes(&operand->extent) / draw->row_bytes;
    while (offset < end) {
        uint64_t turn = offset / draw->row_bytes, within = offset % draw->row_bytes;
        uint64_t bytes = MIN(end - offset, draw->row_bytes - within);
        uint64_t row = draw->may_repeat
                           ? sample_uniform(hash_mix(draw->seed) + turn, table_rows)
                           : sample_shuffled(draw->seed, turn % table_rows, table_rows);
        batch_add_part(batch, &operand->extent, row * draw->row_bytes + within, bytes);
        offset += bytes;
    }
}

/* The chunks of a shorter operand are spread evenly among the job's warps. */
static void emit_chunk(const Arguments *arguments, const Stream *stream, uint64_t warp, uint64_t pc,
                       Emitter *out)
{
    uint64_t chunks = divide_up(stream->bytes, arguments->chunk_bytes);
    uint64_t chunk = divide_up((warp - stream->first_warp) * chunks, stream->warps);
    if (chunk * stream->warps >= (warp - stream->first_warp + 1) * chunks)
        return;
    uint64_t offset = chunk * arguments->chunk_bytes;
    uint64_t bytes = MIN(arguments->chunk_bytes, stream->bytes - offset);
    AccessBatch batch;
    batch_begin(&batch, out, (OpKind)stream->operand.kind, pc);
    if (stream->operand.draw.row_bytes)
        add_drawn_rows(&batch, &stream->operand, offset, offset + bytes);
    else
        batch_add_part(&batch, &stream->operand.extent, offset, bytes);
    batch_end(&batch);
}

static const Stream *first_stream_of(const Arguments *arguments, uint64_t warp)
{
    uint64_t low = 0, high = arguments->count;
    while (low < high) {
        const Stream *middle = &arguments->streams[(low + high) / 2];
        if (middle->first_warp + middle->warps <= warp)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    }
    return &arguments->streams[low];
}

static bool run_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *arguments = data;
    uint64_t warp = at->cta * WARPS + at->warp;
    const Stream *first = first_stream_of(arguments, warp), *end = first;
    while (end < arguments->streams + arguments->count && end->first_warp <= warp)
        end++;
    for (const Stream *stream = first; stream < end; stream++)
        if (stream->operand.kind == OP_READ)
            emit_chunk(arguments, stream, warp, 0x10 * (uint64_t)(stream - first + 1), out);
    if (arguments->compute_ns)
        emit_op(out, op_compute(arguments->compute_ns));
    for (const Stream *stream = first; stream < end; stream++)
        if (stream->operand.kind != OP_READ)
            emit_chunk(arguments, stream, warp, 0x10 * (uint64_t)(stream - first + 1), out);
    return false;
}

/* Returns the warps of all jobs together. */
static uint64_t assign_warps(Arguments *arguments, uint64_t chunk_bytes)
{
    Stream *streams = arguments->streams;
    uint64_t all_warps = 0;
    arguments->chunk_bytes = chunk_bytes;
    for (uint64_t first = 0, end = 0; first < arguments->count;) {
        uint64_t warps = 0;
        for (; end < arguments->count && streams[end].operand.job == streams[first].operand.job;
             end++)
            warps = MAX(warps, divide_up(streams[end].bytes, chunk_bytes));
        for (; first < end; first++) {
            streams[first].first_warp = all_warps;
            streams[first].warps = warps;
        }
        all_warps += warps;
    }
    return all_warps;
}

static uint64_t bytes_used(const StreamOperand *operand)
{
    uint64_t bytes = extent_bytes(&operand->extent);
    return operand->draw.row_bytes && bytes ? operand->draw.row_bytes * operand->draw.rows : bytes;
}

TraceItem streaming_kernel(KernelSet *kernels, const char *name, const StreamOperand *operands,
                           size_t count, double flops)
{
    g_autofree Arguments *arguments = g_malloc(sizeof *arguments + count * sizeof(Stream));
    arguments->count = 0;
    for (size_t i = 0; i < count; i++) {
        Stream stream = {.operand = operands[i]};
        /* A table that is broadcast along its rows holds less than a row seems to need. */
        stream.operand.draw.row_bytes =
            MIN(operands[i].draw.row_bytes, extent_bytes(&operands[i].extent));
        stream.bytes = bytes_used(&stream.operand);
        if (stream.bytes)
            arguments->streams[arguments->count++] = stream;
        kernels->accessed_bytes += (double)stream.bytes;
    }
    uint64_t warps = assign_warps(arguments, SHORT_CHUNK_BYTES);
    if (warps > MOST_SHORT_WARPS)
        warps = assign_warps(arguments, LONG_CHUNK_BYTES);
    uint64_t ctas = MAX(1, divide_up(warps, WARPS));
    Launch shape = shape_of_ctas(ctas, WARPS, 32);
    MultiplyRate rate = multiply_rate(HALF_PRECISION_TFLOPS, FLOAT_BYTES, false);
    arguments->compute_ns = (uint64_t)multiply_ns(&shape, rate, flops / 2 / (double)ctas);
    return kernel_set_launch(kernels, name, shape, run_warp, arguments,
                             sizeof *arguments + arguments->count * sizeof(Stream));
}
