/* Asks the launch policy to place launches. */
#pragma once

#include "models/policy_runtime/runtime.h"

/* What the policy may know of a launch before it runs. The caller adds its times and predecessors.
 * The state is the policy's, and goes with it. */
UmsimLaunch launch_hooks_describe(PolicyRuntime *runtime, uint64_t launch_index);

/* Returns the time that the policy charged. */
uint64_t launch_hooks_dispatch(PolicyRuntime *runtime, const UmsimDispatch *dispatch,
                               const PlacingRound *round);
