/* Estimates what a GPU's L2 holds, by spans and without tags. A span's sectors miss until as many
 * have come in as its touched pages have, and are forgotten once a whole L2 of others has followed.
 * So a stream always misses, and a small table soon always hits. */
#pragma once

#include "models/hardware/machine_config.h"
#include "models/hardware/summary/step.h"

enum { L2_SPANS = 2048, SECTORS_PER_SMALL_PAGE = (1 << SMALL_PAGE_SHIFT) / SECTOR_BYTES };

typedef struct {
    uint64_t span, pages;
    uint64_t expiry; /* a value of `filled_sectors` */
    uint32_t sectors, dirty_sectors;
} CachedSpan;

typedef struct {
    uint64_t capacity_sectors, filled_sectors;
    CachedSpan spans[L2_SPANS];
} L2Estimate;

/* Sectors that DRAM must read, and that it must write sooner or later. */
typedef struct {
    uint32_t read, written;
} DramSectors;

/* The estimate must be all zeroes. */
static inline void l2_estimate_init(L2Estimate *l2, const CacheConfig *config)
{
    l2->capacity_sectors = config->l2_bytes * config->l2_distinct_share / MILLIONTHS / SECTOR_BYTES;
}

ALWAYS_INLINE DramSectors l2_estimate_use(L2Estimate *l2, const Touch *touch, uint64_t pages,
                                          uint32_t sectors)
{
    uint64_t span = touch->address >> SPAN_SHIFT;
    CachedSpan *cached = &l2->spans[(span + (span >> 11) * 757) % L2_SPANS];
    if (cached->span != span || cached->expiry <= l2->filled_sectors)
        *cached = (CachedSpan){span, 0, l2->filled_sectors + l2->capacity_sectors, 0, 0};
    cached->pages |= pages;
    uint32_t room = umsim_count_bits(cached->pages) * SECTORS_PER_SMALL_PAGE;
    uint32_t missing = MIN(sectors, room - cached->sectors);
    uint32_t dirtied = touch->kind == OP_READ ? 0 : MIN(sectors, room - cached->dirty_sectors);
    cached->sectors += missing;
    cached->dirty_sectors += dirtied;
    l2->filled_sectors += missing;
    bool fetches = touch->kind != OP_WRITE || touch->splits_sectors;
    /* Nothing is written back before L2 is full. */
    return (DramSectors){fetches ? missing : 0,
                         l2->filled_sectors > l2->capacity_sectors ? dirtied : 0};
}
