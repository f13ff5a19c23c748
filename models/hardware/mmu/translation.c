#include "models/hardware/mmu/translation.h"

enum { BITS_PER_LEVEL = 9, FIRST_DIRECTORY_BITS = 8, MOST_RANGES_PER_SHOOTDOWN = 4 };

/* What an entry covers, at a level counted up from 0 for the tables of small pages. */
static unsigned level_shift(unsigned level)
{
    return level == 1 ? BLOCK_SHIFT
                      : BLOCK_SHIFT + FIRST_DIRECTORY_BITS + BITS_PER_LEVEL * (level - 2);
}

/* Reads the mapping's own entry, and each one above it until the walk cache has one. */
static uint64_t walk_time_ps(Gpu *gpu, Tlb *walk_cache, uint64_t address, unsigned shift)
{
    const TlbConfig *config = &gpu->machine->config.tlb;
    uint64_t steps = 1;
    for (unsigned level = shift == BLOCK_SHIFT ? 2 : 1;
         level < config->table_levels && !tlb_access(walk_cache, address, level_shift(level));
         level++)
        steps++;
    gpu->stats.walks++;
    return steps * config->walk_step_ps;
}

static uint64_t use_walker(Gpu *gpu, uint64_t ready_ps, uint64_t walk_ps)
{
    return resource_pool_use(&gpu->walkers, gpu->machine->queue->now_ps, ready_ps, walk_ps);
}

uint64_t translation_walk(Gpu *gpu, uint64_t address, uint64_t ready_ps)
{
    return use_walker(gpu, ready_ps,
                      walk_time_ps(gpu, &gpu->walk_cache, address, SMALL_PAGE_SHIFT));
}

/* True if the policy's answer is final. */
static bool ask_policy(const Machine *machine, UmsimTranslation *lookup,
                       UmsimTranslationStage stage, unsigned shift, uint64_t ready_ps)
{
    if (G_LIKELY(!machine->hooks.translate))
        return false;
    uint64_t answered_ps = lookup->answered_ps;
    lookup->stage = stage;
    lookup->entry = tlb_entry(lookup->address, shift);
    lookup->ready_ps = ready_ps;
    lookup->is_final = false;
    machine->hooks.translate(machine->hooks.driver, lookup);
    lookup->answered_ps = MIN(answered_ps, MAX(lookup->answered_ps, ready_ps));
    return lookup->is_final && lookup->answered_ps != UMSIM_NEVER;
}

/* `ready_ps` and the result are times at the host. */
static uint64_t walk_at_host(Gpu *gpu, UmsimTranslation *lookup, unsigned shift, uint64_t ready_ps)
{
    Machine *machine = gpu->machine;
    ResourcePool *walkers = &machine->host_walkers;
    uint64_t now_ps = machine->queue->now_ps;
    lookup->queue_ps = MAX(walkers->servers[walkers->next].free_ps, now_ps) - now_ps;
    if (ask_policy(machine, lookup, UMSIM_HOST_WALK, shift, ready_ps))
        return lookup->answered_ps;
    return resource_pool_use(walkers, now_ps, ready_ps,
                             walk_time_ps(gpu, &machine->host_walk_cache, lookup->address, shift));
}

static uint64_t latency_to_host_ps(const Gpu *gpu)
{
    return gpu->machine->topology->routes[gpu->id][UMSIM_CPU].latency_ps;
}

static uint64_t translate_at_host(Gpu *gpu, UmsimTranslation *lookup, unsigned shift,
                                  uint64_t ready_ps)
{
    Tlb *tlb = &gpu->machine->host_tlb;
    ready_ps +=
        latency_to_host_ps(gpu) + (tlb->ways ? gpu->machine->config.tlb.host_latency_ps : 0);
    if (lookup->skips_host_tlb ? !umsim_tlb_take(tlb, tlb_entry(lookup->address, shift))
                               : !tlb_access(tlb, lookup->address, shift))
        ready_ps = walk_at_host(gpu, lookup, shift, ready_ps);
    return ready_ps + latency_to_host_ps(gpu);
}

static UmsimTranslation begin_lookup(const Sm *sm, uint64_t address)
{
    return (UmsimTranslation){.gpu = sm->gpu->id,
                              .sm = sm->index,
                              .address = address,
                              .walks_at_host =
                                  sm->gpu->machine->config.tlb.host_walks == HOST_WALKS_ALL,
                              .answered_ps = UMSIM_NEVER};
}

static uint64_t search_and_walk(Sm *sm, UmsimTranslation *lookup, unsigned shift, uint64_t ready_ps,
                                bool latency_is_paid)
{
    Gpu *gpu = sm->gpu;
    const Machine *machine = gpu->machine;
    unsigned entry_shift = shift + machine->tlb_extra_shift[0];
    lookup->queue_ps =
        MAX(sm->tlbs[1]->port.free_ps, machine->queue->now_ps) - machine->queue->now_ps;
    if (ask_policy(machine, lookup, UMSIM_MISSED_FIRST_TLB, entry_shift, ready_ps))
        return UMSIM_NEVER;
    for (int level = 1; level < TLB_LEVELS; level++) {
        const TlbLevelConfig *config = &machine->config.tlb.levels[level];
        Tlb *tlb = sm->tlbs[level];
        if (tlb->ways) {
            entry_shift = shift + machine->tlb_extra_shift[level];
            if (config->gap_ps)
                ready_ps =
                    resource_use(&tlb->port, machine->queue->now_ps, ready_ps, config->gap_ps);
            ready_ps += latency_is_paid ? 0 : config->latency_ps;
            if (machine->hooks.translate)
                lookup->displaced = tlb_next_victim(tlb, lookup->address, entry_shift);
            if (tlb_access(tlb, lookup->address, entry_shift))
                return ready_ps;
        }
        gpu->stats.tlb_misses[level]++;
    }
    if (ask_policy(machine, lookup, UMSIM_MISSED_LAST_TLB, entry_shift, ready_ps))
        return UMSIM_NEVER;
    if (machine->config.tlb.host_walks == HOST_WALKS_ALL)
        return translate_at_host(gpu, lookup, entry_shift, ready_ps);
    uint64_t walk_ps = walk_time_ps(gpu, &gpu->walk_cache, lookup->address, shift);
    return use_walker(gpu, ready_ps, walk_ps) - (latency_is_paid ? walk_ps : 0);
}

uint64_t translate_after_miss(Sm *sm, uint64_t address, unsigned shift, uint64_t ready_ps,
                              bool latency_is_paid)
{
    UmsimTranslation lookup = begin_lookup(sm, address);
    sm->gpu->stats.tlb_misses[0]++;
    ready_ps = search_and_walk(sm, &lookup, shift, ready_ps, latency_is_paid);
    return MIN(ready_ps, lookup.answered_ps);
}

uint64_t translate_in_vain(Sm *sm, uint64_t address, uint64_t ready_ps)
{
    Gpu *gpu = sm->gpu;
    const TlbConfig *config = &gpu->machine->config.tlb;
    gpu->stats.tlb_lookups++;
    for (int level = 0; level < TLB_LEVELS; level++) {
        gpu->stats.tlb_misses[level]++;
        if (sm->tlbs[level]->ways)
            ready_ps += config->levels[level].latency_ps;
    }
    UmsimTranslation lookup = begin_lookup(sm, address);
    if (!ask_policy(gpu->machine, &lookup, UMSIM_WILL_FAULT, SMALL_PAGE_SHIFT, ready_ps) &&
        config->host_walks != HOST_WALKS_ALL)
        ready_ps = translation_walk(gpu, address, ready_ps);
    else if (lookup.is_final && lookup.answered_ps != UMSIM_NEVER)
        ready_ps = lookup.answered_ps;
    ready_ps = MIN(ready_ps, lookup.answered_ps);
    if (config->host_walks == HOST_WALKS_NEVER)
        return ready_ps;
    lookup.answered_ps = UMSIM_NEVER;
    ready_ps = walk_at_host(gpu, &lookup, SMALL_PAGE_SHIFT, ready_ps + latency_to_host_ps(gpu));
    return MIN(ready_ps, lookup.answered_ps);
}

void translation_cancel_host_walks(Machine *machine, uint64_t time_ps)
{
    ResourcePool *walkers = &machine->host_walkers;
    /* Otherwise the queue is mostly of walks for mapped pages, for which warps do wait. */
    if (machine->config.tlb.host_walks != HOST_WALKS_FAULTS)
        return;
    for (uint32_t i = 0; i < walkers->count; i++)
        walkers->servers[i].free_ps = MIN(walkers->servers[i].free_ps, time_ps);
}

static void invalidate(Gpu *gpu, uint64_t block_address, unsigned first_page, unsigned end_page)
{
    Machine *machine = gpu->machine;
    uint64_t first = block_address + ((uint64_t)first_page << machine->geometry.page_shift);
    uint64_t last = block_address + ((uint64_t)end_page << machine->geometry.page_shift) - 1;
    for (int level = 0; level < TLB_LEVELS; level++)
        for (unsigned i = 0; i < gpu->tlb_counts[level]; i++)
            tlb_invalidate(&gpu->tlbs[level][i], first, last);
    for (guint i = 0; i < gpu->policy_tlbs->len; i++)
        tlb_invalidate(gpu->policy_tlbs->pdata[i], first, last);
    tlb_invalidate(&machine->host_tlb, first, last);
    UMSIM_FOR_EACH_PROCESSOR (other, machine->hooks.translate ? machine->all_gpus : 0) {
        Gpu *lender = &machine->gpus[other];
        int level = translation_last_level(machine);
        for (unsigned i = 0; i < lender->tlb_counts[level]; i++)
            tlb_invalidate(&lender->tlbs[level][i], first | TLB_GUEST_ADDRESS,
                           last | TLB_GUEST_ADDRESS);
    }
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
