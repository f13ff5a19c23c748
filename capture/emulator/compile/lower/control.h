/* Branches, calls and barriers. */
#pragma once

#include "capture/emulator/compile/lower/lowering.h"

extern const Opcode control_opcodes[];
