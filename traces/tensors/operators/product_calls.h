/* Matrix multiplies. */
#pragma once

#include "traces/tensors/operators/lowering.h"

bool lower_product(Lowering *lowering, const Call *call);

/* The products of a mixture of experts. The recording has no offsets, so the experts are drawn. */
bool lower_grouped_product(Lowering *lowering, const Call *call);
