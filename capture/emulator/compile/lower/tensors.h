/* The tensor cores' instructions. */
#pragma once

#include "capture/emulator/compile/lower/lowering.h"

extern const Opcode tensor_opcodes[];
