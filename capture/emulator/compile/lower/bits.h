/* Logic, shifts and bit fields. */
#pragma once

#include "capture/emulator/compile/lower/lowering.h"

extern const Opcode bit_opcodes[];
