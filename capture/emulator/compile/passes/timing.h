/* What a trace needs to know of time: which loads an address or a branch depends on, and what the
 * arithmetic between two actions costs. */
#pragma once

#include "capture/emulator/compile/listing.h"

/* Sets `load_bit` and `awaited_loads`. */
void find_dependences(Listing *listing, bool is_kernel);

/* Sets `has_neighbour`. */
void find_neighbours(Listing *listing);

/* Moves each instruction's costs to the next action that the machine sees. */
void gather_costs(Listing *listing);
