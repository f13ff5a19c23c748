/* Operators that go once through their tensors, or through the rows that indices select. */
#pragma once

#include "traces/tensors/operators/lowering.h"

/* Takes any call. One that writes nothing adds nothing. */
void lower_streaming(Lowering *lowering, const Call *call);

bool lower_copy(Lowering *lowering, const Call *call);
bool lower_gather(Lowering *lowering, const Call *call);
bool lower_scatter(Lowering *lowering, const Call *call);
