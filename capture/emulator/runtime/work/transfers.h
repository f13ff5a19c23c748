/* Copies and fills. */
#pragma once

#include "capture/emulator/runtime/work/operations.h"

/* Each makes the operation, or says why CUDA would refuse it. `kind` is a cudaMemcpyKind. */
CudaError transfer_copy(Operation *operation, Volume target, Volume source, Size3 extent, int kind);
CudaError transfer_copy_3d(Operation *operation, const Copy3DParameters *parameters);
CudaError transfer_fill(Operation *operation, Volume target, Size3 extent, uint32_t value,
                        uint32_t value_bytes);

Volume transfer_volume(PitchedPointer pitched, Size3 position);

/* Whether an end is memory that the program may change as soon as the call returns. */
bool transfer_uses_pageable_memory(const Operation *operation);

/* `where` has the device and the stream. */
void transfer_announce(const Operation *operation, Message where);

/* Returns a rough time for it. */
uint64_t transfer_run(const Operation *operation);
