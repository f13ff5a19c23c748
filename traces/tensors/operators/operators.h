/* Which family each of PyTorch's operators belongs to. */
#pragma once

#include "traces/tensors/operators/lowering.h"

void lower_call(Lowering *lowering, const Call *call);
