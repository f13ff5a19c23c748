/* Works out a program's allocations from its copies and accesses. */
#pragma once

#include "traces/trace.h"

typedef struct AllocationFinder AllocationFinder;

AllocationFinder *allocation_finder_new(void);
void allocation_finder_free(AllocationFinder *finder);

void allocation_finder_add_recorded(AllocationFinder *finder, AddressRange range, MemoryKind kind);
void allocation_finder_add_copy(AllocationFinder *finder, AddressRange range);
bool allocation_finder_add_access(AllocationFinder *finder, const TraceRun *runs,
                                  uint32_t run_count, GError **error);

/* Puts allocations first in the trace: disjoint, and one around every copy and piece of an access.
 * Returns how many of them are inferred rather than recorded. */
size_t allocation_finder_finish(AllocationFinder *finder, Trace *trace);
