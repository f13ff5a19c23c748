#include "models/hardware/memory/cache.h"

static bool has_divisor(uint64_t number)
{
    for (uint64_t divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            return true;
    return false;
}

CacheShape cache_shape(uint64_t bytes)
{
    uint64_t sets = bytes / ((uint64_t)LINE_BYTES * CACHE_WAYS);
    while (has_divisor(sets))
        sets--;
    return (CacheShape){sets ? UINT64_MAX / sets + 1 : 0, (uint32_t)sets};
}

void cache_set_ways(Cache *cache, uint32_t ways)
{
    for (uint32_t set = 0; cache->sets && ways < cache->ways && set < cache->shape.sets; set++)
        for (uint32_t way = ways; way < CACHE_WAYS; way++)
            cache->sets[set].ways[way] = 0;
    cache->ways = cache->shape.sets ? ways : 0;
}

unsigned cache_access_narrow(Cache *cache, uint64_t line, unsigned state)
{
    unsigned displaced = state, missing = state & ALL_SECTORS;
    if (cache->ways)
        missing = cache_access_ways(cache, line, state, &displaced, cache->ways);
    return missing | displaced << 8;
}

static uint32_t *find_way(const Cache *cache, uint64_t line)
{
    uint32_t tag = cache_tag(cache, line);
    for (uint32_t way = 0; way < cache->ways; way++) {
        uint32_t *held = &cache->sets[cache_set_index(cache, line)].ways[way];
        if (!((*held ^ tag) >> LINE_STATE_BITS))
            return held;
    }
    return NULL;
}

unsigned cache_peek(const Cache *cache, uint64_t line)
{
    const uint32_t *held = find_way(cache, line);
    return held ? *held & (ALL_SECTORS | LINE_DIRTY) : 0;
}

void cache_drop(Cache *cache, uint64_t line)
{
    uint32_t *held = find_way(cache, line);
    if (held)
        *held &= ~(uint32_t)(ALL_SECTORS | LINE_DIRTY);
}

void cache_drop_lines(Cache *cache, uint64_t line, uint32_t lines)
{
    while (cache->ways && lines) {
        uint32_t first_set = cache_set_index(cache, line);
        uint32_t run = MIN(lines, cache->shape.sets - first_set);
        /* Rounding in the index makes a line skip a set now and then. */
        if (cache_set_index(cache, line + run - 1) != first_set + run - 1)
            run = 1;
        WayVector *sets = (WayVector *)(cache->sets + first_set);
        WayVector tags = (WayVector){0} + cache_tag(cache, line);
        for (uint32_t i = 0; i < run; i++, tags += 1 << LINE_STATE_BITS)
            sets[i] &= ~((WayVector)((sets[i] ^ tags) >> LINE_STATE_BITS == 0) &
                         (ALL_SECTORS | LINE_DIRTY));
        line += run;
        lines -= run;
    }
}
