/* From a function's statements to its actions. One that cannot be emulated becomes an action that
 * says so, since most such code never runs. */
#pragma once

#include "capture/emulator/compile/lower/lowering.h"

/* Fills the listing, which must be empty. `pc` counts on from where it is. */
void lower_body(Lowering *lowering);
