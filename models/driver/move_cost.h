/* What moving a whole block costs, for policies and analytic models that plan ahead. */
#pragma once

#include "models/driver/driver_config.h"
#include "models/hardware/fabric/topology.h"

#include <umsim/policy/paging.h>

UmsimMoveCost move_cost(const DriverCosts *costs, const Topology *topology, uint64_t page_bytes,
                        UmsimMemoryKind kind, UmsimProcessor from, UmsimProcessor to);
