/* The policies' side of the hardware's ports. A hook that no policy has is left null, so that it
 * costs nothing. */
#pragma once

#include "models/policy_runtime/runtime.h"

SteeringPort hardware_hooks(PolicyRuntime *runtime);

/* Has every access reported to the policies and their oracle, if any of them needs that. */
void hardware_hooks_observe(PolicyRuntime *runtime, Ports *ports);
