/* Every fused form of scaled_dot_product_attention, forwards and backwards. */
#pragma once

#include "traces/tensors/operators/lowering.h"

bool lower_attention(Lowering *lowering, const Call *call);
