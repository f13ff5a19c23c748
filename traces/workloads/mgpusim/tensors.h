/* The tensor operations of MGPUSim's layers. Each queues one kernel, and allocates its result and
 * its scratch arrays anew. Shapes are row-major. */
#pragma once

#include "traces/workloads/mgpusim/benchmark.h"

enum { MOST_AXES = 4 };

typedef struct {
    unsigned axes;
    uint64_t size[MOST_AXES];
} Shape;

typedef struct {
    uint64_t address;
    Shape shape;
} Tensor;

/* A window that slides over the last two of a tensor's four axes. */
typedef struct {
    uint64_t side, padding;
} Window;

static inline Shape shape_2d(uint64_t rows, uint64_t columns)
{
    return (Shape){2, {rows, columns}};
}

static inline Shape shape_4d(uint64_t images, uint64_t channels, uint64_t side)
{
    return (Shape){4, {images, channels, side, side}};
}

uint64_t shape_words(Shape shape);

static inline Tensor tensor_viewed(Tensor tensor, Shape shape)
{
    return (Tensor){tensor.address, shape};
}

/* One that the CPU has written. */
Tensor tensor_input(Benchmark *benchmark, const char *name, Shape shape);

/* Reads the element of each input that has the result's index, modulo the input's length. */
Tensor tensor_map(Benchmark *benchmark, const char *name, Shape shape, const Tensor *inputs,
                  unsigned count);
Tensor tensor_copy(Benchmark *benchmark, Tensor tensor);
void tensor_copy_into(Benchmark *benchmark, Tensor from, uint64_t address);

/* Reads the first of the four, and updates the others. */
void tensor_adam(Benchmark *benchmark, const Tensor tensors[4]);

/* a x b + c, for matrices, with no tiling. */
Tensor tensor_gemm(Benchmark *benchmark, Tensor a, Tensor b, Tensor c);

Tensor tensor_swap_first_axes(Benchmark *benchmark, Tensor tensor);
Tensor tensor_rotate(Benchmark *benchmark, Tensor tensor);
Tensor tensor_dilate_by_one(Benchmark *benchmark, Tensor tensor);
Tensor tensor_sum(Benchmark *benchmark, Tensor tensor, unsigned axis);

/* A row for each channel and place in the window, and a column for each place of the window. */
Tensor tensor_im2col(Benchmark *benchmark, Tensor images, Window window);

/* 2 x 2 pooling, and its gradient. Pooling for the maximum writes a mask, which is otherwise null.
 */
Tensor tensor_pool(Benchmark *benchmark, Tensor images, Tensor *mask);
Tensor tensor_unpool(Benchmark *benchmark, Tensor gradient, const Tensor *mask);
