/* The interpreter's loop. */
#pragma once

#include "capture/emulator/machine/state.h"

typedef enum { WARP_ENDED, WARP_AT_BARRIER, WARP_PARKED, WARP_FAILED } WarpStop;

/* Runs its paths until none can go on. Those that were parked get another turn. */
WarpStop warp_run(Warp *warp);
