/* Which copy of a page is closest to a processor, in the order that NVIDIA's driver uses. */
#pragma once

#include "models/driver/state/va_block.h"
#include "models/hardware/fabric/topology.h"

typedef struct {
    /* For each processor, all processors from the closest, which is itself, to the farthest. */
    uint8_t order[MOST_PROCESSORS][MOST_PROCESSORS];
} Proximity;

void proximity_init(Proximity *proximity, const Topology *topology);

/* The closest copy, whether `from` can reach it or not; or UMSIM_NOWHERE. */
UmsimProcessor proximity_closest_copy(const Proximity *proximity, const UmsimBlock *block,
                                      unsigned page, UmsimProcessor from);
