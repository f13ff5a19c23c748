/* The sizes into which memory is cut: VA blocks, pages, lines and sectors. */
#pragma once

#include "traces/ops.h"

#include <umsim/policy/pages.h>

/* A GPU maps memory in small pages, big pages or whole VA blocks. */
enum { BLOCK_SHIFT = 21, BIG_PAGE_SHIFT = 16, SMALL_PAGE_SHIFT = 12, BIG_PAGES_PER_BLOCK = 32 };

enum { LINE_BYTES = 128, SECTORS_PER_LINE = LINE_BYTES / SECTOR_BYTES };

/* The page sizes of one machine. A plain "page" is a host page, which is the unit of residency. */
typedef struct {
    uint64_t page_bytes;
    unsigned page_shift;
    unsigned pages_per_block, pages_per_frame;
    unsigned largest_shift[2]; /* of a mapping to host memory; to GPU memory */
    unsigned fixed_shift;      /* gpu.page_size, or 0 */
} PageGeometry;

static inline unsigned page_in_block(const PageGeometry *geometry, uint64_t address)
{
    return (unsigned)((address & (UMSIM_BLOCK_BYTES - 1)) >> geometry->page_shift);
}

static inline uint64_t bytes_of(const PageGeometry *geometry, UmsimPages pages)
{
    return (uint64_t)umsim_pages_count(pages) << geometry->page_shift;
}

static inline UmsimPages all_pages(const PageGeometry *geometry)
{
    return umsim_pages_range(0, geometry->pages_per_block);
}
