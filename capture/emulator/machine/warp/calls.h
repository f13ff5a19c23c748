/* Frames: a call's registers and local memory. All of these leave their paths among the waiting. */
#pragma once

#include "capture/emulator/machine/state.h"

void calls_start_kernel(Warp *warp, uint32_t lanes);

/* `step` is the call's. False after a failure. */
bool calls_enter(Warp *warp, const Step *step);
void calls_return(Warp *warp);
void calls_exit(Warp *warp);
