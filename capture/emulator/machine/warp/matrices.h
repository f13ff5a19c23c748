/* The tensor cores' D = A * B + C, for mma and wmma. Each sum is exact until its one rounding,
 * which is within what PTX promises. */
#pragma once

#include "capture/emulator/machine/state.h"

enum { LARGEST_MATRIX_ELEMENTS = 512 };

/* The operands are the member mask, and then the registers of A, B and C. */
void matrices_multiply(Warp *warp, const Action *action);
