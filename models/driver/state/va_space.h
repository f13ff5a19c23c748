/* The VA space: the program's allocations, and the VA blocks that they lie in. */
#pragma once

#include "models/driver/state/proximity.h"
#include "models/driver/stats.h"

typedef struct {
    UmsimAllocation public;
    AllocationStats stats;
    bool is_hmm; /* see Region */
} Allocation;

typedef struct {
    const MachineSpec *spec;
    const Topology *topology;
    Proximity proximity;
    GTree *live_allocations;
    GPtrArray *allocations; /* all so far, by index; a mix leaves gaps for a while */
    Allocation unallocated; /* stands for all memory outside every allocation */
    AddressMap blocks_by_address;
    GPtrArray *blocks;                    /* by number */
    GPtrArray *sorted_blocks;             /* brought up to date when asked for */
    uint64_t host_bytes, peak_host_bytes; /* of pinned allocations, and of blocks that have any */
} VaSpace;

void va_space_init(VaSpace *space, const MachineSpec *spec, const Topology *topology);
void va_space_clear(VaSpace *space);
void va_space_reset_stats(VaSpace *space);

static inline void va_space_take_host_memory(VaSpace *space, uint64_t bytes)
{
    space->host_bytes += bytes;
    space->peak_host_bytes = MAX(space->peak_host_bytes, space->host_bytes);
}

/* These two change only the list of allocations. The caller must update the blocks that exist. */
Allocation *va_space_add_allocation(VaSpace *space, const UmsimAllocation *declared);
void va_space_remove_allocation(VaSpace *space, const UmsimAllocation *allocation);

/* The live allocation that holds the address, or the lowest that ends after it. Both may be null.
 */
const UmsimAllocation *va_space_allocation_at(const VaSpace *space, uint64_t address);
const UmsimAllocation *va_space_allocation_from(const VaSpace *space, uint64_t address);

/* The block at the address, which is created if need be. */
UmsimBlock *va_space_block(VaSpace *space, uint64_t address);

/* A new list of the range's blocks that exist. */
GPtrArray *va_space_existing_blocks(const VaSpace *space, AddressRange range);

/* All blocks in the order of their addresses. */
const GPtrArray *va_space_sorted_blocks(VaSpace *space);

static inline AddressRange allocation_range(const UmsimAllocation *allocation)
{
    return (AddressRange){allocation->address, allocation->bytes};
}

typedef struct {
    unsigned first, end;
} PageSpan;

/* The pages of the block that the range overlaps. */
PageSpan block_page_span(const VaSpace *space, const UmsimBlock *block, AddressRange range);

static inline UmsimPages span_pages(PageSpan span)
{
    return umsim_pages_range(span.first, span.end);
}

/* The kind and advice with which the pages of one of the space's allocations start. */
Region va_space_fresh_region(const VaSpace *space, const UmsimAllocation *allocation);
void va_space_refresh_regions(const VaSpace *space, UmsimBlock *block, PageSpan span,
                              const UmsimAllocation *allocation);

/* Works out which of the block's pages are allocated, after its list of allocations has changed. */
void va_space_update_extent(const VaSpace *space, UmsimBlock *block);

/* A program that touches what it never allocated gets the whole block. */
void va_space_admit_unallocated(const VaSpace *space, UmsimBlock *block, UmsimPages touched);

/* The allocation that holds a byte of the range, or else `unallocated`. */
Allocation *va_space_owner(VaSpace *space, const UmsimBlock *block, uint64_t address,
                           uint64_t bytes);
Allocation *va_space_page_owner(VaSpace *space, const UmsimBlock *block, unsigned page);

/* Moves from *pages to *share the first page and all that have the same owner, which it returns. */
Allocation *va_space_take_share(VaSpace *space, const UmsimBlock *block, UmsimPages *pages,
                                UmsimPages *share);

/* Where the block's accesses are counted if one allocation covers it, and otherwise null. */
AccessCounts *block_sole_counts(const UmsimBlock *block);
