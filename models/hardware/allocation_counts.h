/* Finds the allocation under which an access is counted, without asking the driver each time. */
#pragma once

#include "models/hardware/mmu/page_table.h"

enum { RECENT_RANGES = 256, RECENT_RANGE_SHIFT = 14 };

typedef struct {
    const DriverPort *driver;
    CountedRange recent[RECENT_RANGES];
} AllocationCounts;

AccessCounts *allocation_counts_ask(const AllocationCounts *counts, CountedRange *recent,
                                    const PageLeaf *leaf, uint64_t address);

/* The driver calls this when it frees an allocation. */
void allocation_counts_forget(AllocationCounts *counts);

ALWAYS_INLINE AccessCounts *allocation_counts_at(AllocationCounts *counts, const PageLeaf *leaf,
                                                 uint64_t address)
{
    if (G_LIKELY(leaf->sole_counts))
        return leaf->sole_counts;
    CountedRange *recent = &counts->recent[(address >> RECENT_RANGE_SHIFT) % RECENT_RANGES];
    return G_LIKELY(address - recent->address < recent->bytes)
               ? recent->counts
               : allocation_counts_ask(counts, recent, leaf, address);
}
