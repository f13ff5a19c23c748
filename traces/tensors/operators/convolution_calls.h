/* Convolutions, plain or transposed, and their gradients. */
#pragma once

#include "traces/tensors/operators/lowering.h"

bool lower_convolution(Lowering *lowering, const Call *call);
bool lower_convolution_backward(Lowering *lowering, const Call *call);
