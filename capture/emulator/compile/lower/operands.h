/* Reading and writing a statement's operands. */
#pragma once

#include "capture/emulator/compile/lower/lowering.h"

unsigned operand_count(const Lowering *lowering);

/* Uses it up. One that is missing is a problem. */
Operand operand_at(Lowering *lowering, unsigned index);

/* Of a list that must have `count`; any other operand is a list of one. */
Operand operand_element(Lowering *lowering, Operand list, unsigned index, unsigned count);

/* A row of the type's width. */
Row operand_read(Lowering *lowering, Operand operand, PtxType type);

/* By index. Of a packed type, it is the current part. The second also fills the upper bits. */
Row operand_source(Lowering *lowering, unsigned index, PtxType type);
Row operand_extended(Lowering *lowering, unsigned index, PtxType type);

/* This must be the value's last use. A register wider than the type is filled as that says. */
void operand_write(Lowering *lowering, Operand operand, Row value, PtxType type);

/* Of a variable in shared, local or parameter space. */
LocalSlot operand_slot(Lowering *lowering, const PtxVariable *variable);

bool operand_is_kernel_parameter(const Lowering *lowering, Operand operand);
