/* Shuffles, votes and the other exchanges within a warp. */
#pragma once

#include "capture/emulator/compile/lower/lowering.h"

extern const Opcode collective_opcodes[];

/* The first operand is the member mask. Returns the first result, if the collective has one. */
Row collective_exchange(Lowering *lowering, Collective collective, const Row *operands,
                        unsigned count);
