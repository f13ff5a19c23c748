/* Integer arithmetic. */
#pragma once

#include "capture/emulator/compile/lower/lowering.h"

extern const Opcode integer_opcodes[];
