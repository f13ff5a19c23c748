/* A tiled matrix product, result = left x right + addend. Its operands need not lie in memory as
 * matrices, so it also serves for packed weights, and for convolutions as implicit products. */
#pragma once

#include "traces/tensors/kernels/kernel_set.h"

/* Where the indices of one side of a matrix lie. Each `length` indices map evenly onto `span`
 * places that are `stride_bytes` apart. The next `length` do the same, `outer_stride_bytes` further
 * on. */
typedef struct {
    uint64_t length, span, stride_bytes, outer_stride_bytes;
    uint64_t halo; /* places on either side that an index needs too */
} Axis;

static inline Axis axis_of(uint64_t length, uint64_t stride_bytes)
{
    return (Axis){length, length, stride_bytes, 0, 0};
}

typedef struct {
    uint64_t address;
    uint64_t place_bytes; /* 0: there is no such operand */
    Axis rows, columns;
    uint64_t batch_stride_bytes;
} Matrix;

/* Rows of `row_bytes` that follow each other, however tightly their numbers are packed. */
static inline Matrix matrix_of_rows(uint64_t address, uint64_t rows, uint64_t columns,
                                    uint64_t row_bytes)
{
    return (Matrix){address, 1, axis_of(rows, row_bytes), {columns, row_bytes, 1, 0, 0}, 0};
}

static inline Matrix matrix_transposed(Matrix matrix)
{
    return (Matrix){matrix.address, matrix.place_bytes, matrix.columns, matrix.rows,
                    matrix.batch_stride_bytes};
}

typedef struct {
    uint64_t rows, columns, depth, batches; /* each at least 1 */
    Matrix left, right, addend, result;
    /* In a mixture of experts, the batches share out the rows, and each takes the `right` of
     * another of this many experts. Otherwise it is 0. */
    uint64_t experts, expert_seed;
    uint64_t is_convolution;
    uint64_t thin_tile_columns; /* if there are few rows, the widest tile; 0 for cuBLAS's */
} Product;

TraceItem product_kernel(KernelSet *kernels, const char *name, const Product *product,
                         MultiplyRate rate);

/* How many experts get work, on average, if each token chooses its own evenly. */
uint64_t experts_in_use(uint64_t experts, uint64_t experts_per_token, uint64_t tokens);
