/* Runs CTAs on several host threads, in rounds. A round counts only if its CTAs did not meet in
 * memory, so the trace and the results are always those of running the CTAs in order. */
#pragma once

#include "capture/emulator/machine/state.h"

/* Runs CTAs from `first`, until the grid ends or they prove to depend on their order. Their ops go
 * to the host, and their totals to `core`. Returns the first CTA that is still to run. */
uint64_t rounds_run(Core *core, uint64_t first, uint64_t instructions_per_cta);
