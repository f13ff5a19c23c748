/* Gives the virtual registers their places in a frame. PTX has thousands, and a warp runs quickly
 * only while its rows fit the host's first cache. */
#pragma once

#include "capture/emulator/compile/listing.h"

/* Puts a constant in place of each register that is only ever a copy of it. */
void fold_constant_copies(Listing *listing);

/* Sets the function's frame sizes. Returns the most 32-bit values that are live at once. */
uint32_t place_registers(Listing *listing, Function *function);
