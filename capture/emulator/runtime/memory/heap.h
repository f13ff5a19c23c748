/* The heap of a device's malloc and free. To the trace it is one allocation. */
#pragma once

#include "capture/emulator/runtime/session.h"

/* Makes it, before the first kernel that may use it. */
void heap_prepare(int device, uint64_t bytes);

/* 0 once it is full. */
uint64_t heap_allocate(int device, uint64_t bytes);
bool heap_release(int device, uint64_t address);

/* After its allocation has been freed with all others. */
void heap_forget(int device);
