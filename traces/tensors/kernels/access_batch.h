/* Gathers a warp's runs into few accesses. One may hold far more than 32 lanes could load, as a
 * bulk copy into shared memory does. */
#pragma once

#include "traces/tensors/tensor.h"
#include "traces/workloads/toolkit/generated_body.h"

typedef struct {
    Emitter *out;
    OpKind kind;
    uint64_t pc;
    uint32_t run_count;
    TraceRun runs[WARP_LANES];
} AccessBatch;

void batch_begin(AccessBatch *batch, Emitter *out, OpKind kind, uint64_t pc);
void batch_end(AccessBatch *batch);

void batch_add_rows(AccessBatch *batch, uint64_t address, uint64_t row_bytes, uint64_t rows,
                    uint64_t stride_bytes);

/* `offset` counts the extent's own bytes, without the gaps. */
void batch_add_part(AccessBatch *batch, const Extent *extent, uint64_t offset, uint64_t bytes);

/* Where part `index` of `parts` starts, if `total` is shared evenly. */
static inline uint64_t share_start(uint64_t total, uint64_t index, uint64_t parts)
{
    return total * index / parts;
}
