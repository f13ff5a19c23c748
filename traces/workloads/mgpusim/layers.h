/* The layers of MGPUSim's networks, as sequences of tensor operations. */
#pragma once

#include "traces/workloads/mgpusim/tensors.h"

typedef enum {
    LAYER_CONVOLUTION,
    LAYER_DENSE,
    LAYER_RELU,
    LAYER_MEAN_POOL,
    LAYER_MAX_POOL
} LayerKind;

typedef struct {
    LayerKind kind;
    uint64_t outputs; /* channels, or a dense layer's width */
    Window window;
    /* The forward pass leaves these for the backward one. */
    Tensor input, mask, parameters;
} Layer;

Tensor layer_forward(Benchmark *benchmark, Layer *layer, Tensor input);

/* Also updates the layer's parameters. Returns the gradient of its input, unless it is the first.
 */
Tensor layer_backward(Benchmark *benchmark, const Layer *layer, Tensor gradient, bool is_first);
