#include "traces/tensors/tensor.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    uint64_t count, stride_bytes;
} Level;

uint64_t tensor_elements_from(const Tensor *tensor, unsigned first)
{
    uint64_t elements = 1;
    for (unsigned i = first; i < tensor->rank; i++)
        elements *= tensor->sizes[i];
    return elements;
}

bool tensors_have_same_sizes(const Tensor *a, const Tensor *b)
{
    return a->rank == b->rank && !memcmp(a->sizes, b->sizes, a->rank * sizeof *a->sizes);
}

Tensor tensor_with_rank(const Tensor *tensor, unsigned rank)
{
    Tensor view = {tensor->address, tensor->element_bytes, .rank = rank};
    unsigned added = rank - tensor->rank;
    for (unsigned i = 0; i < rank; i++) {
        view.sizes[i] = i < added ? 1 : tensor->sizes[i - added];
        view.stride_bytes[i] = i < added ? 0 : tensor->stride_bytes[i - added];
    }
    return view;
}

static int compare_strides(const void *a, const void *b)
{
    const Level *left = a, *right = b;
    return (left->stride_bytes > right->stride_bytes) - (left->stride_bytes < right->stride_bytes);
}

/* The dimensions that reach new bytes, by ascending stride, with those that run on joined. */
static unsigned find_levels(const Tensor *tensor, Level *levels)
{
    unsigned count = 0, joined = 0;
    for (unsigned i = 0; i < tensor->rank; i++)
        if (tensor->sizes[i] > 1 && tensor->stride_bytes[i])
            levels[count++] = (Level){tensor->sizes[i], tensor->stride_bytes[i]};
    qsort(levels, count, sizeof *levels, compare_strides);
    for (unsigned i = 0; i < count; i++) {
        Level *inner = joined ? &levels[joined - 1] : NULL;
        if (inner && inner->count * inner->stride_bytes == levels[i].stride_bytes)
            inner->count *= levels[i].count;
        else
            levels[joined++] = levels[i];
    }
    return joined;
}

Extent tensor_extent(const Tensor *tensor)
{
    if (!tensor_elements(tensor))
        return extent_of_range(tensor->address, 0);
    Extent extent = extent_of_range(tensor->address, tensor->element_bytes);
    Level levels[TENSOR_MOST_DIMENSIONS];
    unsigned count = find_levels(tensor, levels), first = 0;
    for (; first < count && (count - first > EXTENT_LEVELS ||
                             levels[first].stride_bytes < extent.piece_bytes + SECTOR_BYTES);
         first++)
        extent.piece_bytes += (levels[first].count - 1) * levels[first].stride_bytes;
    for (unsigned i = first; i < count; i++) {
        extent.counts[i - first] = levels[i].count;
        extent.stride_bytes[i - first] = levels[i].stride_bytes;
    }
    return extent;
}
