#include "models/hardware/mmu/walkers.h"

enum { BITS_PER_LEVEL = 9, FIRST_DIRECTORY_BITS = 8 };

Walkers walkers_new(const TlbConfig *config, uint64_t count)
{
    return (Walkers){config, tlb_new(config->walk_cache_entries, 0), resource_pool_new(count)};
}

void walkers_clear(Walkers *walkers)
{
    tlb_clear(&walkers->cache);
    g_free(walkers->pool.servers);
}

/* What an entry covers, at a level counted up from 0 for the tables of small pages. */
static unsigned level_shift(unsigned level)
{
    return level == 1 ? BLOCK_SHIFT
                      : BLOCK_SHIFT + FIRST_DIRECTORY_BITS + BITS_PER_LEVEL * (level - 2);
}

uint64_t walkers_walk_ps(Walkers *walkers, uint64_t address, unsigned shift)
{
    uint64_t steps = 1;
    for (unsigned level = shift == BLOCK_SHIFT ? 2 : 1;
         level < walkers->config->table_levels &&
         !tlb_access(&walkers->cache, address, level_shift(level));
         level++)
        steps++;
    return steps * walkers->config->walk_step_ps;
}
