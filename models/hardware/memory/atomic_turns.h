/* How long the lanes of one atomic instruction wait for each other, and for other warps' lanes. */
#pragma once

#include "models/hardware/gpu.h"

/* Queues the access at the atomic units of its pages' homes, and returns how long it waits there.
 * Pieces that name the same word take a turn each. Pages that are not mapped are passed over. */
uint64_t atomic_turns_wait_ps(Gpu *gpu, const TraceOp *op, uint64_t bundle_width,
                              uint64_t issue_ps);
