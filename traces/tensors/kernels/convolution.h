/* A convolution and its two gradients, each as an implicit product. */
#pragma once

#include "traces/tensors/kernels/kernel_set.h"
#include "traces/tensors/tensor.h"

/* Which of the three tensors is computed from the other two. */
typedef enum { CONVOLUTION_OUTPUT, CONVOLUTION_INPUT, CONVOLUTION_WEIGHT } ConvolutionPass;

/* The tensors are [image, channel, position...], in any layout, and the weight is [output channel,
 * input channel of its group, tap...]. None is empty. */
typedef struct {
    const Tensor *input, *weight, *output;
    uint64_t groups;
} Convolution;

bool convolution_is_consistent(const Convolution *convolution);

TraceItem convolution_kernel(KernelSet *kernels, const char *name, const Convolution *convolution,
                             ConvolutionPass pass, MultiplyRate rate);
