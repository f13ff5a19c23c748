#include "models/hardware/mmu/translation.h"

static uint64_t walk(Gmmu *mmu, uint64_t address, unsigned shift, uint64_t ready_ps,
                     bool only_queues)
{
    uint64_t walk_ps = walkers_walk_ps(&mmu->walkers, address, shift);
    mmu->stats.walks++;
    return resource_pool_use(&mmu->walkers.pool, mmu->queue->now_ps, ready_ps, walk_ps) -
           (only_queues ? walk_ps : 0);
}

uint64_t translation_walk(Gmmu *mmu, uint64_t address, uint64_t ready_ps)
{
    return walk(mmu, address, SMALL_PAGE_SHIFT, ready_ps, false);
}

static Lookup begin_lookup(Gmmu *mmu, const SmTlbs *tlbs, uint64_t address)
{
    return (Lookup){{.gpu = mmu->gpu,
                     .sm = tlbs->sm,
                     .address = address,
                     .walks_at_host = mmu->spec->config.tlb.host_walks == HOST_WALKS_ALL,
                     .answered_ps = UMSIM_NEVER},
                    mmu->steering,
                    &mmu->stats.walks};
}

/* Returns UMSIM_NEVER if a policy's answer is final. */
static uint64_t search_and_walk(Gmmu *mmu, const SmTlbs *tlbs, Lookup *lookup, unsigned shift,
                                uint64_t ready_ps, bool only_queues)
{
    const TlbConfig *config = &mmu->spec->config.tlb;
    uint64_t address = lookup->event.address, now_ps = mmu->queue->now_ps;
    unsigned entry_shift = shift + mmu->extra_shift[0];
    lookup->event.queue_ps = resource_wait_ps(tlbs->levels[1]->port, now_ps);
    if (lookup_ask_policy(lookup, UMSIM_MISSED_FIRST_TLB, entry_shift, ready_ps))
        return UMSIM_NEVER;
    for (int level = 1; level < TLB_LEVELS; level++) {
        Tlb *tlb = tlbs->levels[level];
        if (tlb->ways) {
            entry_shift = shift + mmu->extra_shift[level];
            if (config->levels[level].gap_ps)
                ready_ps = resource_use(&tlb->port, now_ps, ready_ps, config->levels[level].gap_ps);
            ready_ps += only_queues ? 0 : config->levels[level].latency_ps;
            if (mmu->steering->translate)
                lookup->event.displaced = tlb_next_victim(tlb, address, entry_shift);
            if (tlb_access(tlb, address, entry_shift))
                return ready_ps;
        }
        mmu->stats.misses[level]++;
    }
    if (lookup_ask_policy(lookup, UMSIM_MISSED_LAST_TLB, entry_shift, ready_ps))
        return UMSIM_NEVER;
    if (config->host_walks == HOST_WALKS_ALL)
        return host_mmu_translate(mmu->host, lookup, entry_shift, ready_ps + mmu->host_latency_ps) +
               mmu->host_latency_ps;
    return walk(mmu, address, shift, ready_ps, only_queues);
}

uint64_t translate_after_miss(Gmmu *mmu, const SmTlbs *tlbs, uint64_t address, unsigned shift,
                              uint64_t ready_ps, bool only_queues)
{
    Lookup lookup = begin_lookup(mmu, tlbs, address);
    mmu->stats.misses[0]++;
    ready_ps = search_and_walk(mmu, tlbs, &lookup, shift, ready_ps, only_queues);
    return MIN(ready_ps, lookup.event.answered_ps);
}

uint64_t translate_to_fault(Gmmu *mmu, const SmTlbs *tlbs, uint64_t address, uint64_t ready_ps)
{
    const TlbConfig *config = &mmu->spec->config.tlb;
    mmu->stats.lookups++;
    for (int level = 0; level < TLB_LEVELS; level++) {
        mmu->stats.misses[level]++;
        if (tlbs->levels[level]->ways)
            ready_ps += config->levels[level].latency_ps;
    }
    Lookup lookup = begin_lookup(mmu, tlbs, address);
    if (lookup_ask_policy(&lookup, UMSIM_WILL_FAULT, SMALL_PAGE_SHIFT, ready_ps))
        ready_ps = lookup.event.answered_ps;
    else if (config->host_walks != HOST_WALKS_ALL)
        ready_ps = translation_walk(mmu, address, ready_ps);
    ready_ps = MIN(ready_ps, lookup.event.answered_ps);
    return config->host_walks == HOST_WALKS_NEVER
               ? ready_ps
               : host_mmu_walk_to_fault(mmu->host, &lookup, ready_ps + mmu->host_latency_ps);
}
