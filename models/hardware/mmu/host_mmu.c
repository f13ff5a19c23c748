#include "models/hardware/mmu/host_mmu.h"

void host_mmu_init(HostMmu *mmu, const TlbConfig *config, const EventQueue *queue)
{
    *mmu = (HostMmu){config, queue, tlb_new(config->host_entries, config->host_ways),
                     walkers_new(config, config->host_walkers)};
}

void host_mmu_clear(HostMmu *mmu)
{
    tlb_clear(&mmu->tlb);
    walkers_clear(&mmu->walkers);
}

static uint64_t walk(HostMmu *mmu, Lookup *lookup, unsigned shift, uint64_t ready_ps)
{
    ResourcePool *pool = &mmu->walkers.pool;
    uint64_t now_ps = mmu->queue->now_ps;
    lookup->event.queue_ps = resource_wait_ps(pool->servers[pool->next], now_ps);
    if (lookup_ask_policy(lookup, UMSIM_HOST_WALK, shift, ready_ps))
        return lookup->event.answered_ps;
    ++*lookup->walks;
    return resource_pool_use(pool, now_ps, ready_ps,
                             walkers_walk_ps(&mmu->walkers, lookup->event.address, shift));
}

uint64_t host_mmu_translate(HostMmu *mmu, Lookup *lookup, unsigned shift, uint64_t ready_ps)
{
    uint64_t address = lookup->event.address;
    bool hits = lookup->event.skips_host_tlb ? tlb_take(&mmu->tlb, tlb_entry(address, shift))
                                             : tlb_access(&mmu->tlb, address, shift);
    ready_ps += mmu->tlb.ways ? mmu->config->host_latency_ps : 0;
    return hits ? ready_ps : walk(mmu, lookup, shift, ready_ps);
}

uint64_t host_mmu_walk_to_fault(HostMmu *mmu, Lookup *lookup, uint64_t ready_ps)
{
    lookup->event.answered_ps = UMSIM_NEVER;
    uint64_t walked_ps = walk(mmu, lookup, SMALL_PAGE_SHIFT, ready_ps);
    return MIN(walked_ps, lookup->event.answered_ps);
}

void host_mmu_cancel_walks(HostMmu *mmu, uint64_t time_ps)
{
    ResourcePool *pool = &mmu->walkers.pool;
    /* Otherwise the queue is mostly of walks for mapped pages, for which warps do wait. */
    if (mmu->config->host_walks != HOST_WALKS_FAULTS)
        return;
    for (uint32_t i = 0; i < pool->count; i++)
        pool->servers[i].free_ps = MIN(pool->servers[i].free_ps, time_ps);
}
