/* Finds the loops that may be waiting for another thread, which the machine must watch. */
#pragma once

#include "capture/emulator/compile/listing.h"

/* Their back edges become ACTION_REPEAT. Other loops need no block for theirs, if it has one
 * source. */
void watch_loops(Listing *listing);
