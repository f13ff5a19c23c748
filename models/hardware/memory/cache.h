/* A 4-way LRU cache of 128-byte lines in 32-byte sectors. It keeps tags only, 16 bytes to a set,
 * so that the caches of a whole GPU stay near the simulating core. */
#pragma once

#include "models/base/geometry.h"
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
    uint32_t ways; /* in use; 0 if there is no cache */
} Cache;

typedef struct {
    uint64_t lookups, misses;
} CacheStats;

CacheShape cache_shape(uint64_t bytes);

static inline Cache cache_new(CacheShape shape)
{
    return (Cache){g_new0(CacheSet, shape.sets), shape, 0, shape.sets ? CACHE_WAYS : 0};
}

/* Empties the cache by changing every tag. It may shrink from what it was made with. */
static inline void cache_restart(Cache *cache, CacheShape shape)
{
    if (!shape.sets || !cache->shape.sets)
        cache->ways = shape.sets ? CACHE_WAYS : 0;
    cache->shape = shape;
    cache->salt += UINT32_C(0x9e3779b9);
}

static inline uint32_t cache_set_index(const Cache *cache, uint64_t line)
{
    uint64_t fraction = line * cache->shape.reciprocal + cache->shape.reciprocal / 2;
    return hash_reduce((uint32_t)(fraction >> 32), cache->shape.sets);
}

/* This is only an address to prefetch, since the cache may have no sets. */
static inline const void *cache_set_of(const Cache *cache, uint64_t line)
{
    return (const void *)((uintptr_t)cache->sets + cache_set_index(cache, line) * sizeof(CacheSet));
}

/* The lines of one page have consecutive tags. */
static inline uint32_t cache_tag(const Cache *cache, uint64_t line)
{
    uint32_t above = (uint32_t)(line >> (32 - LINE_STATE_BITS)) * UINT32_C(0x85ebca6b);
    return ((uint32_t)line + above + cache->salt) << LINE_STATE_BITS;
}

/* Asks the simulating core for the sets of a few lines that will be needed soon. */
ALWAYS_INLINE void cache_core_prefetch(const Cache *cache, uint64_t line)
{
    if (!cache->shape.sets)
        return;
    const CacheSet *set = &cache->sets[cache_set_index(cache, line)];
    __builtin_prefetch(set);
    __builtin_prefetch(set + 4);
    __builtin_prefetch(set + 7);
}

static inline unsigned sector_count(unsigned sectors)
{
    static const uint8_t counts[ALL_SECTORS + 1] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    return counts[sectors & ALL_SECTORS];
}

/* Uses only the first `ways` of each set from now on, and empties the others. */
void cache_set_ways(Cache *cache, uint32_t ways);

/* The line's sectors and LINE_DIRTY, or 0; it does not count as a use. */
unsigned cache_peek(const Cache *cache, uint64_t line);
void cache_drop(Cache *cache, uint64_t line);

/* As cache_drop for consecutive lines of one block. */
void cache_drop_lines(Cache *cache, uint64_t line, uint32_t lines);

ALWAYS_INLINE unsigned cache_access_ways(Cache *cache, uint64_t line, unsigned state,
                                         unsigned *displaced, unsigned way_count)
{
    uint32_t *ways = cache->sets[cache_set_index(cache, line)].ways;
    uint32_t tag = cache_tag(cache, line);
    /* Each way moves down one until the line is found, or the last falls out. */
    uint32_t moving = ways[0];
    for (unsigned way = 1; (moving ^ tag) >= 1 << LINE_STATE_BITS; way++) {
        if (way == way_count) {
            *displaced = moving & (ALL_SECTORS | LINE_DIRTY);
            ways[0] = tag | state;
            return state & ALL_SECTORS;
        }
        uint32_t next = ways[way];
        ways[way] = moving;
        moving = next;
    }
    *displaced = 0;
    ways[0] = moving | state;
    return state & ~moving & ALL_SECTORS;
}

/* Returns the missing sectors in the low byte, and the displaced state above. */
unsigned cache_access_narrow(Cache *cache, uint64_t line, unsigned state);

/* Adds `state` (sectors, and perhaps LINE_DIRTY) to the line. Returns the sectors that were
 * missing, and sets *displaced to the state of the line that made room, or 0. */
ALWAYS_INLINE unsigned cache_access(Cache *cache, uint64_t line, unsigned state,
                                    unsigned *displaced)
{
    if (G_LIKELY(cache->ways == CACHE_WAYS))
        return cache_access_ways(cache, line, state, displaced, CACHE_WAYS);
    unsigned both = cache_access_narrow(cache, line, state);
    *displaced = both >> 8;
    return both & ALL_SECTORS;
}

typedef uint32_t WayVector __attribute__((vector_size(sizeof(CacheSet)), aligned(4), may_alias));

/* A stream's usual case, several times quicker than line by line: if none of these lines of one
 * page is cached, adds them all with `state`, counts the dirty lines that made room by their number
 * of sectors, a byte each, and returns true. Otherwise changes nothing. */
ALWAYS_INLINE bool cache_add_absent(Cache *cache, uint64_t line, unsigned lines, unsigned state,
                                    uint64_t *dirty_by_sectors)
{
    uint32_t first_set = cache_set_index(cache, line), first_tag = cache_tag(cache, line);
    if (cache->ways != CACHE_WAYS ||
        cache_set_index(cache, line + lines - 1) != first_set + lines - 1)
        return false;
    WayVector *sets = (WayVector *)(cache->sets + first_set);
    WayVector found = {0}, tags = found + first_tag;
    for (unsigned i = 0; i < lines; i++, tags += 1 << LINE_STATE_BITS)
        found |= (WayVector)((sets[i] ^ tags) >> LINE_STATE_BITS == 0);
    if (found[0] | found[1] | found[2] | found[3])
        return false;
    WayVector newest = {first_tag | state};
    for (unsigned i = 0; i < lines; i++, newest += (WayVector){1 << LINE_STATE_BITS}) {
        WayVector old = sets[i];
        if (dirty_by_sectors && old[3] & LINE_DIRTY)
            *dirty_by_sectors += UINT64_C(1) << 8 * sector_count(old[3]);
#ifdef __clang__
        sets[i] = __builtin_shufflevector((WayVector){0}, old, 0, 4, 5, 6) | newest;
#else
        sets[i] = __builtin_shuffle((WayVector){0}, old, (WayVector){3, 4, 5, 6}) | newest;
#endif
    }
    return true;
}
