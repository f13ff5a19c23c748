#include "models/hardware/translation.h"

enum { BITS_PER_LEVEL = 9, FIRST_DIRECTORY_BITS = 8, MOST_RANGES_PER_SHOOTDOWN = 4 };

/* What an entry covers, at a level counted up from 0 for the tables of small pages. */
static unsigned level_shift(unsigned level)
{
    return level == 1 ? BLOCK_SHIFT
                      : BLOCK_SHIFT + FIRST_DIRECTORY_BITS + BITS_PER_LEVEL * (level - 2);
}

/* Reads the mapping's own entry, and each one above it until the walk cache has one. */
static uint64_t walk_time_ps(Gpu *gpu, uint64_t address, unsigned shift)
{
    const TlbConfig *config = &gpu->machine->config.tlb;
    uint64_t steps = 1;
    for (unsigned level = shift == BLOCK_SHIFT ? 2 : 1;
         level < config->table_levels && !tlb_access(&gpu->walk_cache, address, level_shift(level));
         level++)
        steps++;
    gpu->stats.walks++;
    return steps * config->walk_step_ps;
}

static uint64_t use_walker(Gpu *gpu, uint64_t ready_ps, uint64_t walk_ps)
{
    return resource_pool_use(&gpu->walkers, gpu->machine->queue->now_ps, ready_ps, walk_ps);
}

uint64_t translate_after_miss(Sm *sm, uint64_t address, unsigned shift, uint64_t ready_ps,
                              bool latency_is_paid)
{
    Gpu *gpu = sm->gpu;
    const Machine *machine = gpu->machine;
    gpu->stats.tlb_misses[0]++;
    for (int level = 1; level < TLB_LEVELS; level++) {
        if (sm->tlbs[level]->ways && !latency_is_paid)
            ready_ps += machine->config.tlb.levels[level].latency_ps;
        if (tlb_access(sm->tlbs[level], address, shift + machine->tlb_extra_shift[level]))
            return ready_ps;
        gpu->stats.tlb_misses[level]++;
    }
    uint64_t walk_ps = walk_time_ps(gpu, address, shift);
    return use_walker(gpu, ready_ps, walk_ps) - (latency_is_paid ? walk_ps : 0);
}

uint64_t translate_in_vain(Sm *sm, uint64_t address, uint64_t ready_ps)
{
    Gpu *gpu = sm->gpu;
    gpu->stats.tlb_lookups++;
    for (int level = 0; level < TLB_LEVELS; level++) {
        gpu->stats.tlb_misses[level]++;
        if (sm->tlbs[level]->ways)
            ready_ps += gpu->machine->config.tlb.levels[level].latency_ps;
    }
    return use_walker(gpu, ready_ps, walk_time_ps(gpu, address, SMALL_PAGE_SHIFT));
}

static void invalidate(Gpu *gpu, uint64_t block_address, unsigned first_page, unsigned end_page)
{
    unsigned shift = gpu->machine->geometry.page_shift;
    for (int level = 0; level < TLB_LEVELS; level++)
        for (unsigned i = 0; i < gpu->tlb_counts[level]; i++)
            tlb_invalidate(&gpu->tlbs[level][i], block_address + ((uint64_t)first_page << shift),
                           block_address + ((uint64_t)end_page << shift) - 1);
}

/* Like the driver, gives up on single ranges when there are many. */
void translation_shoot_down(Gpu *gpu, uint64_t block_address, const UmsimPages *pages)
{
    unsigned ranges = 0;
    for (unsigned first = 0, end = 0; pages_next_run(pages, &first, &end); first = end)
        ranges++;
    if (ranges > MOST_RANGES_PER_SHOOTDOWN)
        invalidate(gpu, block_address, 0, gpu->machine->geometry.pages_per_block);
    else
        for (unsigned first = 0, end = 0; pages_next_run(pages, &first, &end); first = end)
            invalidate(gpu, block_address, first, end);
    gpu->stats.shootdowns++;
}
