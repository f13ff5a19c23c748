/* The engine that replays every access of every warp. */
#pragma once

#include "models/hardware/machine.h"

/* `seed` decides the order in which SMs get CTAs. See bundle.h for `bundles_warps`. */
Engine *warp_engine_new(Machine *machine, uint64_t seed, bool bundles_warps);
