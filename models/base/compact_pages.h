/* A mask of pages that takes no room while it is empty or full, as most of a block's are. */
#pragma once

#include <stddef.h>
#include <umsim/policy.h>

typedef struct {
    UmsimPages *pages; /* null if empty */
} CompactPages;

static inline UmsimPages compact_get(CompactPages mask)
{
    return mask.pages ? *mask.pages : (UmsimPages){0};
}

static inline bool compact_any(CompactPages mask)
{
    return mask.pages != NULL;
}

void compact_set(CompactPages *mask, UmsimPages pages);

static inline void compact_clear(CompactPages *mask)
{
    if (mask->pages)
        compact_set(mask, (UmsimPages){0});
}

static inline void compact_add(CompactPages *mask, UmsimPages pages)
{
    if (umsim_pages_any(pages))
        compact_set(mask, umsim_pages_or(compact_get(*mask), pages));
}

static inline void compact_remove(CompactPages *mask, UmsimPages pages)
{
    if (mask->pages)
        compact_set(mask, umsim_pages_without(*mask->pages, pages));
}
