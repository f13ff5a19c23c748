/* Comparisons and selections. */
#pragma once

#include "capture/emulator/compile/lower/lowering.h"

extern const Opcode comparison_opcodes[];
