/* Loads, stores and asynchronous copies, which complete at once. */
#pragma once

#include "capture/emulator/machine/state.h"

/* The function that does such an action most quickly. */
MemoryAction *memory_action_for(const Action *action);
