/* The functions that the driver gives device code: printf, malloc, free and assert. */
#pragma once

#include "capture/emulator/machine/state.h"

/* For each running lane in turn. False after a failure. */
bool service_run(Warp *warp, const Action *action);
