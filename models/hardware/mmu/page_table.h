/* What one processor's page table says about one 2 MiB block. The driver writes it. */
#pragma once

#include "sim/units.h"
#include <umsim/policy.h>

enum { BLOCK_SHIFT = 21, BIG_PAGE_SHIFT = 16, SMALL_PAGE_SHIFT = 12, BIG_PAGES_PER_BLOCK = 32 };

typedef enum { PERMIT_NONE, PERMIT_READ, PERMIT_WRITE, PERMIT_ATOMIC } Permission;

/* A permission in the low two bits, and the page's home above them. */
typedef uint8_t PageEntry;

static inline PageEntry page_entry(UmsimProcessor home, Permission permission)
{
    return (PageEntry)(home << 2 | permission);
}

static inline Permission entry_permission(PageEntry entry)
{
    return (Permission)(entry & 3);
}

static inline UmsimProcessor entry_home(PageEntry entry)
{
    return entry >> 2;
}

/* In order of distance: an access counts under the farthest that it touches. */
typedef enum { REACH_LOCAL, REACH_PEER, REACH_HOST, REACH_KINDS } Reach;

typedef struct {
    uint64_t accesses[REACH_KINDS];
} AccessTally;

typedef struct {
    uint32_t touched_parts; /* a bit per 64 KiB */
    uint16_t counts[BIG_PAGES_PER_BLOCK];
} AccessCounters;

typedef struct {
    PageEntry *entries; /* per host page; null while all are `uniform` */
    PageEntry uniform;
    bool is_whole;      /* one 2 MiB mapping */
    uint32_t big_pages; /* a bit per 64 KiB that is one mapping */
    AccessTally *tally; /* of the allocation, if only one lies in the block */
    UmsimBlock *block;
    UmsimPages used[2];        /* read, written; set by GPU accesses, cleared by the driver */
    AccessCounters counters[]; /* one if the machine counts, or none */
} PageLeaf;

typedef struct {
    unsigned page_shift;
    unsigned pages_per_block;
    unsigned largest_shift[2]; /* of a mapping to host memory; to GPU memory */
    unsigned fixed_shift;      /* gpu.page_size, or 0 */
} PageGeometry;

static inline unsigned page_in_block(const PageGeometry *geometry, uint64_t address)
{
    return (unsigned)((address & (UMSIM_BLOCK_BYTES - 1)) >> geometry->page_shift);
}

/* The size of the mapping that holds the address. */
static inline unsigned leaf_mapping_shift(const PageLeaf *leaf, const PageGeometry *geometry,
                                          uint64_t address)
{
    if (G_UNLIKELY(geometry->fixed_shift))
        return geometry->fixed_shift;
    if (leaf->is_whole)
        return BLOCK_SHIFT;
    return leaf->big_pages >> (address >> BIG_PAGE_SHIFT) % BIG_PAGES_PER_BLOCK & 1
               ? BIG_PAGE_SHIFT
               : SMALL_PAGE_SHIFT;
}

void leaf_free(void *leaf);

/* Sets the entries of `pages`, and merges or splits the larger mappings around them. */
void leaf_write(PageLeaf *leaf, const PageGeometry *geometry, const UmsimPages *pages,
                PageEntry entry);

/* The first run of consecutive pages at or after *first. False if there is none. */
bool pages_next_run(const UmsimPages *pages, unsigned *first, unsigned *end);
