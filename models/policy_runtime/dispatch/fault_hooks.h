/* Passing a fault from hook to hook. Each may change only what it decides: whatever else it writes
 * is undone, and a destination that the requester cannot reach fails the replay. */
#pragma once

#include "models/policy_runtime/runtime.h"

/* Asks `throttle`, `migrate`, `place` and `replicate`. Leaves no `pages` if nothing is to be done.
 */
void fault_hooks_choose_destinations(const PolicyRuntime *runtime, UmsimFault *fault);

void fault_hooks_choose_duplicates(const PolicyRuntime *runtime, UmsimFault *fault);
void fault_hooks_choose_prefetch(const PolicyRuntime *runtime, UmsimFault *fault);
