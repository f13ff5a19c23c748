#include "traces/tensors/kernels/access_batch.h"

/* A whole batch of such runs is within the limits of an access. */
#define LARGEST_RUN_BYTES (MOST_BYTES_PER_ACCESS / WARP_LANES)
#define MOST_PIECES_IN_RUN (MOST_PIECES_PER_ACCESS / WARP_LANES)

void batch_begin(AccessBatch *batch, Emitter *out, OpKind kind, uint64_t pc)
{
    batch->out = out;
    batch->kind = kind;
    batch->pc = pc;
    batch->run_count = 0;
}

void batch_end(AccessBatch *batch)
{
    if (batch->run_count)
        emit_runs(batch->out, batch->kind, batch->pc, batch->runs, batch->run_count);
    batch->run_count = 0;
}

static void add_run(AccessBatch *batch, uint64_t address, uint64_t bytes, uint64_t count,
                    uint64_t stride_bytes)
{
    if (batch->run_count == WARP_LANES)
        batch_end(batch);
    batch->runs[batch->run_count++] = (TraceRun){address, count > 1 ? (int64_t)stride_bytes : 0,
                                                 (uint32_t)bytes, (uint32_t)count};
}

void batch_add_rows(AccessBatch *batch, uint64_t address, uint64_t row_bytes, uint64_t rows,
                    uint64_t stride_bytes)
{
    if (rows > 1 && stride_bytes <= row_bytes) {
        row_bytes += (rows - 1) * stride_bytes;
        rows = 1;
    }
    for (uint64_t done = 0; done < row_bytes; done += LARGEST_RUN_BYTES) {
        uint64_t bytes = MIN(LARGEST_RUN_BYTES, row_bytes - done);
        uint64_t most_rows = MIN(MOST_PIECES_IN_RUN, LARGEST_RUN_BYTES / bytes);
        for (uint64_t row = 0; row < rows; row += most_rows)
            add_run(batch, address + done + row * stride_bytes, bytes, MIN(most_rows, rows - row),
                    stride_bytes);
    }
}

void batch_add_part(AccessBatch *batch, const Extent *extent, uint64_t offset, uint64_t bytes)
{
    while (bytes) {
        uint64_t piece = offset / extent->piece_bytes, within = offset % extent->piece_bytes;
        uint64_t address = extent->address + within;
        uint64_t rows = within ? 0 : bytes / extent->piece_bytes;
        rows = MAX(1, MIN(rows, extent->counts[0] - piece % extent->counts[0]));
        for (unsigned level = 0; piece; piece /= extent->counts[level++])
            address += piece % extent->counts[level] * extent->stride_bytes[level];
        uint64_t row_bytes = MIN(bytes, extent->piece_bytes - within);
        batch_add_rows(batch, address, row_bytes, rows, extent->stride_bytes[0]);
        offset += rows * row_bytes;
        bytes -= rows * row_bytes;
    }
}
