/* Makes a kernel's summary by reading its warps. Those of a group advance together, a turn at a
 * time, and turns that keep to the same pages become one step. */
#pragma once

#include "models/hardware/summary/summary.h"
#include "traces/body.h"

/* Null if the body is damaged. */
Summary *summarise(const KernelBody *body, const SummaryShape *shape, GError **error);
