/* Gives the virtual registers their places in a frame. PTX has thousands, and a warp runs quickly
 * only while its rows fit the host's first cache. */
#pragma once

#include "capture/emulator/compile/listing.h"

/* Sets the function's frame sizes. Returns the most 32-bit values that are live at once. */
uint32_t place_registers(Listing *listing, Function *function);
