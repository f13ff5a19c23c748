/* Turning some of a link's lanes round, as Milic et al. do (MICRO 2017). */
#pragma once

#include "models/hardware/fabric/link.h"

/* Gives the first direction `share` millionths of the two directions' bandwidth. Both stand still
 * for `pause_ps`. */
void link_split_lanes(Link *link, uint64_t share, uint64_t now_ps, uint64_t pause_ps);
