/* Loads, stores and asynchronous copies. Each returns false after a failure. */
#pragma once

#include "capture/emulator/machine/state.h"

bool warp_load(Warp *warp, const Action *action);
bool warp_store(Warp *warp, const Action *action);

/* It completes at once. */
bool warp_copy(Warp *warp, const Action *action);
