/* The last pass: from a listing to the steps that the machine runs. */
#pragma once

#include "capture/emulator/compile/listing.h"

/* Sets the function's `steps` and `actions`. */
void make_steps(const Listing *listing, Function *function);
