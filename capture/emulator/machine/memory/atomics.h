/* Atomics and reductions, lane after lane; an mbarrier's operations are among them. */
#pragma once

#include "capture/emulator/machine/state.h"

/* False after a failure. */
bool warp_atomic(Warp *warp, const Action *action);

/* The value that follows `old`, for any operation but compare-and-swap. */
uint64_t atomic_result(AtomicOperation operation, TypeClass class, unsigned bytes, uint64_t old,
                       uint64_t operand);
