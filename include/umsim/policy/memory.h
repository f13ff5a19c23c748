/* What the program allocated, and where the copies and mappings of its pages are now. */
#ifndef UMSIM_POLICY_MEMORY_H
#define UMSIM_POLICY_MEMORY_H

#include "context.h"

UMSIM_BEGIN_DECLARATIONS

typedef enum {
    UMSIM_MEMORY_MANAGED, /* paged on demand */
    UMSIM_MEMORY_PINNED,  /* fixed in host memory, mapped by all in advance */
    UMSIM_MEMORY_SYSTEM, /* paged, and mapped by all wherever it is: malloc on a coherent machine */
    UMSIM_MEMORY_DEVICE, /* fixed on one GPU, mapped by all GPUs in advance */
    UMSIM_MEMORY_EVERYWHERE, /* local to all and taking no room: a bound, not a design */
} UmsimMemoryKind;

typedef struct {
    uint64_t index; /* in program order */
    uint64_t address;
    uint64_t bytes; /* 0 for the entry that stands for all unallocated memory */
    const char *name;
    /* Decided by `allocate`. */
    UmsimMemoryKind kind;
    UmsimProcessor device; /* the home of device memory */
} UmsimAllocation;

typedef struct {
    UmsimMemoryKind kind;
    UmsimProcessor preferred; /* or UMSIM_NOWHERE */
    UmsimProcessors accessed_by;
    bool read_mostly;
} UmsimAdvice;

/* The policy's private state for the allocation: see allocation_state_bytes. */
void *umsim_allocation_state(UmsimContext *context, const UmsimAllocation *allocation);

UmsimBlock *umsim_block_at(UmsimContext *context, uint64_t address);
uint64_t umsim_block_address(const UmsimBlock *block);

/* The advice under which one of the block's pages is. */
const UmsimAdvice *umsim_advice_of(const UmsimBlock *block, unsigned page);

/* Every block that has been touched or asked for, in address order; good until the next call. */
UmsimBlock *const *umsim_blocks(UmsimContext *context, size_t *count);

/* The block's pages that overlap the bytes. */
UmsimPages umsim_pages_within(const UmsimContext *context, const UmsimBlock *block,
                              uint64_t address, uint64_t bytes);

/* The allocation that holds the address. It is never null: see UmsimAllocation.bytes. */
const UmsimAllocation *umsim_allocation_at(UmsimContext *context, uint64_t address);

/* The lowest allocation that ends after the address, or null. */
const UmsimAllocation *umsim_allocation_from(UmsimContext *context, uint64_t address);

/* Pages that are allocated, and of a kind that can move. */
UmsimPages umsim_paged(const UmsimBlock *block);

UmsimPages umsim_resident(const UmsimBlock *block, UmsimProcessor processor);
UmsimPages umsim_mapped(const UmsimBlock *block, UmsimProcessor processor);

/* Pages with a copy anywhere. */
UmsimPages umsim_populated(const UmsimBlock *block);

/* The nearest copy by the driver's order, reachable or not; or UMSIM_NOWHERE. */
UmsimProcessor umsim_closest_copy(const UmsimContext *context, const UmsimBlock *block,
                                  unsigned page, UmsimProcessor from);

/* Who has a copy of the page. */
UmsimProcessors umsim_copies(const UmsimBlock *block, unsigned page);

/* The GPU page that holds the page. */
UmsimPages umsim_gpu_page(const UmsimContext *context, unsigned page);

/* The pages that a tree of aligned spans selects, as in Ganguly et al., ISCA 2019. Each leaf with
 * one of `seeds` is selected; then, upwards, so is each span above it in which over half of
 * `within` is selected or `present`. The sizes are powers of two, and a span ends at the block. */
UmsimPages umsim_pages_grow_tree(const UmsimContext *context, UmsimPages seeds, UmsimPages present,
                                 UmsimPages within, uint64_t leaf_bytes, uint64_t root_bytes);

UMSIM_END_DECLARATIONS

#endif
