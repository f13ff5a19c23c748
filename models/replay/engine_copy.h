/* A `copy` between two memories that are not paged, which CUDA gives to a copy engine. */
#pragma once

#include "models/driver/state/va_space.h"
#include "models/hardware/fabric/copy_engine.h"

/* Fills in the job's ends and size. Returns false if the copy needs a grid of warps instead,
 * because it may fault, or because it stays within one memory. */
bool engine_copy_plan(const VaSpace *space, const TraceItem *item, CopyJob *job);
