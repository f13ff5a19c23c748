/* Fewer steps for the same instructions. Their costs stay as they were. */
#pragma once

#include "capture/emulator/compile/constants.h"
#include "capture/emulator/compile/listing.h"

/* What depends only on constants, a launch's parameters among them, is computed once a launch. A
 * step whose one use is the addition that makes an address becomes part of that. */
void simplify(Listing *listing, ConstantPool *pool);
