/* A kernel that goes once through its operands, together and each at its own pace: a pointwise
 * operator, a reduction, a normalisation, a gather or a scatter. */
#pragma once

#include "traces/tensors/kernels/kernel_set.h"
#include "traces/tensors/tensor.h"

/* A trace has no values, so the rows that indices select are drawn at random. */
typedef struct {
    uint64_t row_bytes; /* 0: the operand is used whole, and in order */
    uint64_t rows;
    uint64_t seed;
    uint64_t may_repeat; /* or else each row comes once before any comes again */
} RowDraw;

typedef struct {
    Extent extent;
    uint64_t kind; /* OP_READ, OP_WRITE or OP_ATOMIC */
    RowDraw draw;
    uint64_t job; /* Ascending. Each job has warps of its own, as in a multi-tensor kernel. */
} StreamOperand;

static inline StreamOperand stream_read(Extent extent)
{
    return (StreamOperand){.extent = extent, .kind = OP_READ};
}

static inline StreamOperand stream_write(Extent extent)
{
    return (StreamOperand){.extent = extent, .kind = OP_WRITE};
}

/* Empty operands are passed over. `flops` are of 32-bit arithmetic, and may be 0. */
TraceItem streaming_kernel(KernelSet *kernels, const char *name, const StreamOperand *operands,
                           size_t count, double flops);
