/* Moves and conversions. */
#pragma once

#include "capture/emulator/compile/lower/lowering.h"

extern const Opcode conversion_opcodes[];
