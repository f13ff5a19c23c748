/* A 4-way LRU cache of 128-byte lines in 32-byte sectors. It keeps tags only, 16 bytes to a set,
 * so that the caches of a whole GPU stay near the simulating core. */
#pragma once

#include "models/hardware/topology.h"
#include "sim/random.h"

enum {
    CACHE_WAYS = 4,
    ALL_SECTORS = (1 << SECTORS_PER_LINE) - 1,
    LINE_DIRTY = 1 << SECTORS_PER_LINE,
    LINE_STATE_BITS = SECTORS_PER_LINE + 1,
    /* Neighbouring lines get neighbouring sets, which keeps a stream cheap to simulate. */
    LINE_GROUP = 8,
};

typedef struct {
    uint32_t ways[CACHE_WAYS]; /* most recent first; tag above the state bits */
} CacheSet;

typedef struct {
    CacheSet *sets;
    uint32_t groups; /* of sets; 0 if there is no cache */
    uint32_t salt;
} Cache;

static inline uint32_t cache_groups_in(uint64_t bytes)
{
    return (uint32_t)(bytes / ((uint64_t)LINE_BYTES * CACHE_WAYS * LINE_GROUP));
}

static inline Cache cache_new(uint64_t bytes)
{
    return (Cache){g_new0(CacheSet, (size_t)cache_groups_in(bytes) * LINE_GROUP),
                   cache_groups_in(bytes), 0};
}

/* Empties the cache by changing every tag, and shrinks it to `bytes` of what it was made with. */
static inline void cache_restart(Cache *cache, uint64_t bytes)
{
    cache->groups = cache_groups_in(bytes);
    cache->salt += UINT32_C(0x9e3779b9);
}

static inline uint32_t cache_set_index(const Cache *cache, uint64_t line)
{
    return hash_reduce(hash_quick(line / LINE_GROUP), cache->groups) * LINE_GROUP +
           (uint32_t)(line % LINE_GROUP);
}

static inline unsigned sector_count(unsigned sectors)
{
    return (unsigned)(UINT64_C(0x4332322132212110) >> 4 * (sectors & ALL_SECTORS)) & 7;
}

/* Adds `state` (sectors, and perhaps LINE_DIRTY) to the line. Returns the sectors that were
 * missing, and sets *displaced to the state of the line that made room, or 0. */
static inline unsigned cache_access(Cache *cache, uint64_t line, unsigned state,
                                    unsigned *displaced)
{
    if (G_UNLIKELY(!cache->groups)) {
        *displaced = state;
        return state & ALL_SECTORS;
    }
    uint32_t *ways = cache->sets[cache_set_index(cache, line)].ways;
    uint32_t tag = ((uint32_t)(line / LINE_GROUP) + cache->salt) << LINE_STATE_BITS;
    /* Each way moves down one until the line is found, or the last falls out. */
    uint32_t moving = ways[0];
    for (int way = 1; way < CACHE_WAYS && (moving ^ tag) >> LINE_STATE_BITS; way++) {
        uint32_t next = ways[way];
        ways[way] = moving;
        moving = next;
    }
    bool found = !((moving ^ tag) >> LINE_STATE_BITS);
    unsigned old_state = moving & (ALL_SECTORS | LINE_DIRTY);
    *displaced = found ? 0 : old_state;
    old_state = found ? old_state : 0;
    ways[0] = tag | old_state | state;
    return state & ~old_state & ALL_SECTORS;
}
