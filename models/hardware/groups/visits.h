/* Retraces the order in which one CTA of a group visits a step's pages. It goes over its touches
 * again and again, as its warps would, and takes the next part of each. */
#pragma once

#include "models/hardware/groups/group.h"

/* Moves the lane to the next touch in which it has pages left: among the loads, or if it is past
 * them, the rest. Returns the pages of its visit there, or 0 if it has made all its visits. */
uint64_t lane_find_visit(Lane *lane);
