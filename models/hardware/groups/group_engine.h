/* The engine of `--fidelity fast`, which replays groups of CTAs from page summaries. It has no TLBs
 * and no cache tags, and shows no single access to a policy. */
#pragma once

#include "models/hardware/machine.h"

Engine *group_engine_new(Machine *hardware, uint64_t seed, bool bundles_warps);
