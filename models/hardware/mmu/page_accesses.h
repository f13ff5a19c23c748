/* How many of one GPU's accesses began in each page, for the figures of sharing. A leaf keeps 16
 * bits for a page, and the page table what those carry. */
#pragma once

#include "models/hardware/mmu/page_table.h"

void page_accesses_add_slowly(PageTable *table, PageLeaf *leaf, unsigned page, uint64_t count);

ALWAYS_INLINE void page_accesses_add(PageTable *table, PageLeaf *leaf, unsigned page,
                                     uint64_t count)
{
    if (G_LIKELY(leaf->accesses && leaf->accesses[page] + count <= UINT16_MAX))
        leaf->accesses[page] += (uint16_t)count;
    else
        page_accesses_add_slowly(table, leaf, page, count);
}

uint64_t page_accesses_sum(const PageTable *table, const PageLeaf *leaf, UmsimPages pages);

void page_accesses_reset(PageTable *table);
