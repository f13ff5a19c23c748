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
};

typedef struct {
    uint32_t ways[CACHE_WAYS]; /* most recent first; tag above the state bits */
} CacheSet;

/* A line's set is its number modulo a prime. Real caches are hashed and have more ways, so regular
 * strides cause no conflicts in them; nor do they here. */
typedef struct {
    uint64_t reciprocal; /* 2^64 / sets, which spares a division */
    uint32_t sets;       /* 0 if there is no cache */
} CacheShape;

typedef struct {
    CacheSet *sets;
    CacheShape shape;
    uint32_t salt;
} Cache;

CacheShape cache_shape(uint64_t bytes);

static inline Cache cache_new(CacheShape shape)
{
    return (Cache){g_new0(CacheSet, shape.sets), shape, 0};
}

/* Empties the cache by changing every tag. It may shrink from what it was made with. */
static inline void cache_restart(Cache *cache, CacheShape shape)
{
    cache->shape = shape;
    cache->salt += UINT32_C(0x9e3779b9);
}

static inline uint32_t cache_set_index(const Cache *cache, uint64_t line)
{
    uint64_t fraction = line * cache->shape.reciprocal + cache->shape.reciprocal / 2;
    return hash_reduce((uint32_t)(fraction >> 32), cache->shape.sets);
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
    if (G_UNLIKELY(!cache->shape.sets)) {
        *displaced = state;
        return state & ALL_SECTORS;
    }
    uint32_t *ways = cache->sets[cache_set_index(cache, line)].ways;
    uint32_t tag = ((uint32_t)(line ^ line >> (32 - LINE_STATE_BITS)) + cache->salt)
                   << LINE_STATE_BITS;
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
