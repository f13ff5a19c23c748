/* The hints file that $UMSIM_HINTS names, and which of the program's allocations each part is for.
 * It is read as the library loads. Any thread may call these. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void plan_note_allocation(void *runtime, void *pointer, size_t bytes, bool is_managed);
void plan_note_free(const void *pointer);

/* A launch that goes into a graph is not counted, and gets no prefetches. */
#define CAPTURED_LAUNCH UINT64_MAX

/* The first returns the launch's number, for the second. */
uint64_t plan_before_launch(void *runtime, void *stream);
void plan_after_launch(void *runtime, void *stream, uint64_t launch);
