#include "models/hardware/allocation_counts.h"

#include <string.h>

AccessCounts *allocation_counts_ask(const AllocationCounts *counts, CountedRange *recent,
                                    const PageLeaf *leaf, uint64_t address)
{
    *recent = counts->driver->allocation_at(counts->driver->driver, leaf->block, address);
    return recent->counts;
}

void allocation_counts_forget(AllocationCounts *counts)
{
    memset(counts->recent, 0, sizeof counts->recent);
}
