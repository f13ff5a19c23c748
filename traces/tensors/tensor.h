/* A strided view of memory, and the bytes that it covers. */
#pragma once

#include "traces/ops.h"

enum { TENSOR_MOST_DIMENSIONS = 16, EXTENT_LEVELS = 3 };

typedef struct {
    uint64_t address, element_bytes;
    unsigned rank;
    uint64_t sizes[TENSOR_MOST_DIMENSIONS];
    uint64_t stride_bytes[TENSOR_MOST_DIMENSIONS];
} Tensor;

/* Contiguous pieces in up to three nested loops, innermost first, so that addresses ascend. */
typedef struct {
    uint64_t address, piece_bytes;
    uint64_t counts[EXTENT_LEVELS], stride_bytes[EXTENT_LEVELS];
} Extent;

/* Of the dimensions from `first` on. */
uint64_t tensor_elements_from(const Tensor *tensor, unsigned first);

static inline uint64_t tensor_elements(const Tensor *tensor)
{
    return tensor_elements_from(tensor, 0);
}

bool tensors_have_same_sizes(const Tensor *a, const Tensor *b);

/* With leading dimensions of size 1 added. `rank` is at least the tensor's. */
Tensor tensor_with_rank(const Tensor *tensor, unsigned rank);

/* Each byte comes once, however often it is broadcast. Gaps within a sector are covered, as are the
 * narrowest gaps of a view that has too many levels. */
Extent tensor_extent(const Tensor *tensor);

static inline Extent extent_of_rows(uint64_t address, uint64_t row_bytes, uint64_t rows,
                                    uint64_t stride_bytes)
{
    if (rows == 1 || row_bytes == stride_bytes)
        return (Extent){address, row_bytes * rows, {1, 1, 1}, {0}};
    return (Extent){address, row_bytes, {rows, 1, 1}, {stride_bytes}};
}

static inline Extent extent_of_range(uint64_t address, uint64_t bytes)
{
    return extent_of_rows(address, bytes, 1, 0);
}

static inline uint64_t extent_bytes(const Extent *extent)
{
    return extent->piece_bytes * extent->counts[0] * extent->counts[1] * extent->counts[2];
}
