/* The policies' side of the driver's Decisions. */
#pragma once

#include "models/policy_runtime/runtime.h"

Decisions driver_hooks(PolicyRuntime *runtime);
