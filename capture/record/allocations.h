/* The live allocations. CUDA's may nest, and a trace's may not, so a pool gives way to its parts.
 */
#pragma once

#include "capture/record/recording.h"

void allocations_add(Recording *recording, Received received);
void allocations_free(Recording *recording, AddressRange range);
RecordedAllocation *allocation_at(const Recording *recording, uint64_t address);
void recorded_allocation_free(void *data);

/* The CPU writes the whole range. */
TraceItem item_initialising(const AddressRange *range);
