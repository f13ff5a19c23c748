/* The items of a trace in the terms of the policy interface. */
#pragma once

#include "models/hardware/machine_spec.h"

#include <umsim/policy.h>

/* Where the item runs, and so whose stream 0 it is in. */
UmsimProcessors item_gpus(const MachineSpec *spec, const TraceItem *item, bool spreads);

/* `index` is that of the launch, in program order. */
UmsimKernel item_kernel(const MachineSpec *spec, const TraceItem *item, uint64_t index,
                        bool spreads);

/* The allocation as the program declared it, before any policy's say. */
UmsimAllocation item_allocation(const TraceItem *item, uint64_t index, bool spreads);
