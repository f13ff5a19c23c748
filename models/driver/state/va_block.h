/* A VA block: the driver's state for 2 MiB of address space, as masks over its host pages. */
#pragma once

#include "models/base/compact_pages.h"
#include "models/hardware/mmu/page_table.h"

/* Consecutive pages of a block that are alike in kind and advice. */
typedef struct {
    unsigned first_page, end_page;
    UmsimAdvice advice;
    UmsimProcessor device; /* the home of device memory, or UMSIM_NOWHERE */
    bool is_hmm; /* malloc memory without a coherent link, paged much as managed memory is */
} Region;

/* What one processor has of a block. */
typedef struct {
    UmsimPages resident;
    UmsimPages permitted[PERMIT_ATOMIC]; /* see permitted_pages */
    CompactPages uncommitted;            /* mapped by the driver, but not yet in the page table */
    CompactPages held;                   /* see holds.h */
    CompactPages was_accessed; /* of its copy, before the accessed bits were last cleared */
    UmsimFrame *frames;        /* see frame_pool.h; null until it has had one */
    UmsimBlock *next_sharer;   /* of its frame: see frame_sharing.h */
    uint16_t piece_pages;      /* that it takes of that frame */
    PageLeaf *leaf;            /* null until the processor uses the block */
} ProcessorState;

struct UmsimBlock {
    uint64_t address;
    uint32_t number; /* in the order of creation: see block_table.h */
    unsigned processor_count;
    unsigned first_page, end_page;  /* what is allocated */
    GPtrArray *allocations;         /* that overlap it, ascending */
    GArray *regions;                /* covering the whole block */
    UmsimPages populated;           /* with a copy anywhere */
    CompactPages placed;            /* a GPU has taken these, and the CPU has not since */
    CompactPages striped, mirrored; /* see striping.h and mirroring.h */
    CompactPages clean; /* the host's old copy is still good, unless a dirty bit says otherwise */
    UmsimProcessors set_up;                   /* the GPUs that have paid cost.block_setup */
    UmsimProcessors holders, has_uncommitted; /* those whose masks of that name are not empty */
    unsigned host_pages;                      /* that the host has set aside for it */
    ProcessorState on[];
};

/* The pages that the processor may read, write or use atomics on. Each mask lies within the last.
 */
static inline UmsimPages *permitted_pages(ProcessorState *state, Permission permission)
{
    return &state->permitted[permission - PERMIT_READ];
}

static inline bool kind_is_paged(UmsimMemoryKind kind)
{
    return kind == UMSIM_MEMORY_MANAGED || kind == UMSIM_MEMORY_SYSTEM;
}

static inline Region *block_region(const UmsimBlock *block, unsigned index)
{
    return &g_array_index(block->regions, Region, index);
}

static inline UmsimPages block_allocated_pages(const UmsimBlock *block)
{
    return umsim_pages_range(block->first_page, block->end_page);
}

UmsimBlock *block_new(uint64_t address, uint32_t number, unsigned processors, Region whole);
void block_free(UmsimBlock *block);

const Region *block_region_at(const UmsimBlock *block, unsigned page);

/* The region's pages that are allocated and paged. */
UmsimPages block_paged_pages(const UmsimBlock *block, const Region *region);

/* The pages of malloc memory on a coherent machine. */
UmsimPages block_system_pages(const UmsimBlock *block);

/* Applies `change` to the pages' regions, splitting and merging them as needed. */
void block_change_regions(UmsimBlock *block, unsigned first_page, unsigned end_page,
                          void (*change)(Region *region, const void *user), const void *user);

/* The position in `allocations` of the first that ends after the address. */
guint block_allocation_position(const UmsimBlock *block, uint64_t address);

/* Keeps `placed` up to date. */
void block_note_taken(UmsimBlock *block, UmsimProcessor taker, UmsimPages pages);

/* The processors that have a copy of the page. */
UmsimProcessors block_copies(const UmsimBlock *block, unsigned page);

/* Pages with a copy on some processor other than this one, which may be UMSIM_NOWHERE. */
UmsimPages block_resident_elsewhere(const UmsimBlock *block, UmsimProcessor processor);

/* Pages whose accessed or dirty bit, or whose dirty bit alone, is set in any page table. */
UmsimPages block_accessed_pages(const UmsimBlock *block);
UmsimPages block_dirty_pages(const UmsimBlock *block);
void block_clear_access_bits(UmsimBlock *block, UmsimPages pages);
