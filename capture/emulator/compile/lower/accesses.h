/* Loads, stores, atomics, asynchronous copies and mbarriers. */
#pragma once

#include "capture/emulator/compile/lower/lowering.h"

extern const Opcode access_opcodes[];

typedef struct {
    StateSpace space; /* generic, global, shared or local */
    Row row;
    int64_t offset;
    bool is_in_frame;
} Address;

/* That operand, in the space that the statement names. */
Address access_address(Lowering *lowering, unsigned index);

/* Its first operand is the address. */
Action *access_action(Lowering *lowering, ActionKind kind, Address address, unsigned element_bytes,
                      unsigned elements);
