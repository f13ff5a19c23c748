/* The driver's state for 2 MiB of address space: masks over host pages, for each processor. */
#pragma once

#include "models/base/compact_pages.h"
#include "models/hardware/machine.h"

typedef struct Action Action;
typedef struct Transfer Transfer;

/* Zeroed when the warm-up ends. */
typedef struct {
    AccessTally tally;
    uint64_t gpu_faults, cpu_faults;
    uint64_t copied_bytes[COPY_DIRECTIONS];
    uint64_t evicted_bytes;
} AllocationStats;

typedef struct {
    UmsimAllocation public;
    AllocationStats stats;
} Allocation;

/* Pages up to `end_page` that are alike in kind and advice. */
typedef struct {
    unsigned first_page, end_page;
    UmsimAdvice advice;
    UmsimProcessor device;
} Region;

typedef struct {
    UmsimPages resident;
    UmsimPages
        may[PERMIT_ATOMIC];   /* mapped to read, write, use atomics; each within the one before */
    CompactPages uncommitted; /* mapped by the driver, but not yet in the page table */
    CompactPages held;        /* faulted on, and safe from others until the accesses complete */
    UmsimPages prefetched;    /* brought unasked, and not yet seen to be used */
    CompactPages once_used;   /* what the leaf's use bits said before they were cleared */
    CompactPages used_before_free;
    UmsimFrame *frames;
    PageLeaf *leaf;
} BlockSide;

struct UmsimBlock {
    uint64_t address;
    unsigned side_count;
    unsigned first_page, end_page; /* what is allocated */
    GPtrArray *allocations;        /* that overlap it, ascending */
    GArray *regions;               /* covering the whole block */
    UmsimPages populated;
    CompactPages placed;
    CompactPages striped, mirrored; /* see UmsimFault */
    CompactPages once_written;      /* by a GPU, as the use bits said before they were cleared */
    CompactPages clean; /* the host's old copy is still good, unless a GPU has written since */
    UmsimProcessors set_up, holders, has_uncommitted;
    bool has_host_memory;
    Transfer *first_transfer, *last_transfer;
    Action *latest_action; /* while it waits */
    uint32_t batch_slot;
    void **policy_state;
    uint32_t *versions; /* for --check */
    BlockSide sides[];
};

static inline UmsimPages *side_may(BlockSide *side, Permission permission)
{
    return &side->may[permission - PERMIT_READ];
}

static inline bool kind_is_paged(UmsimMemoryKind kind)
{
    return kind == UMSIM_MEMORY_MANAGED || kind == UMSIM_MEMORY_SYSTEM;
}

static inline Region *block_region(const UmsimBlock *block, unsigned index)
{
    return &g_array_index(block->regions, Region, index);
}

UmsimBlock *block_new(uint64_t address, unsigned processors, Region whole);
void block_free(UmsimBlock *block);

const Region *block_region_at(const UmsimBlock *block, unsigned page);

/* The region's pages that are allocated and paged. */
UmsimPages block_paged_pages(const UmsimBlock *block, const Region *region);

/* Applies `change` to the pages' regions, splitting and merging them as needed. */
void block_change_regions(UmsimBlock *block, unsigned first_page, unsigned end_page,
                          void (*change)(Region *region, const void *user), const void *user);

/* The position in `allocations` of the first that ends after the address. */
guint block_allocation_position(const UmsimBlock *block, uint64_t address);

/* Pages count as placed from when a GPU takes them until the CPU does. */
void block_note_taken(UmsimBlock *block, UmsimProcessor taker, UmsimPages pages);

/* Pages with a copy on some processor other than this one. */
UmsimPages block_resident_elsewhere(const UmsimBlock *block, UmsimProcessor processor);

UmsimPages block_held_by_others(const UmsimBlock *block, UmsimProcessor processor);

unsigned pages_count_runs(UmsimPages pages);
