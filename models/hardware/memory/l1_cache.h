/* An SM's L1 cache. Only loads use it, and only loads of remote lines need MSHRs. */
#pragma once

#include "models/hardware/memory/cache.h"
#include "models/hardware/memory/mshr.h"

typedef struct {
    Cache tags;
    CacheStats *stats; /* shared by the GPU's SMs */
    Mshr *mshrs;       /* one for each set, made at the first remote load */
    uint32_t most_sets;
} L1Cache;

static inline L1Cache l1_cache_new(CacheShape shape, CacheStats *stats)
{
    return (L1Cache){cache_new(shape), stats, NULL, shape.sets};
}

static inline void l1_cache_clear(L1Cache *l1)
{
    g_free(l1->tags.sets);
    g_free(l1->mshrs);
}

/* Returns the sectors that L1 lacks. */
ALWAYS_INLINE unsigned use_l1(L1Cache *l1, uint64_t line, unsigned sectors)
{
    unsigned displaced = 0;
    unsigned missing = cache_access(&l1->tags, line, sectors, &displaced);
    l1->stats->lookups++;
    if (missing)
        l1->stats->misses++;
    return missing;
}

ALWAYS_INLINE Mshr *l1_mshr(L1Cache *l1, uint64_t line)
{
    if (G_UNLIKELY(!l1->mshrs))
        l1->mshrs = g_new0(Mshr, MAX(1, l1->most_sets));
    return &l1->mshrs[cache_set_index(&l1->tags, line)];
}
