#include "models/hardware/mmu/translation.h"

enum { PREFETCH_BITS = 8 };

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

static Lookup begin_lookup(Gmmu *mmu, unsigned sm, uint64_t address)
{
    return (Lookup){{.gpu = mmu->gpu,
                     .sm = sm,
                     .address = address,
                     .walks_at_host = mmu->spec->config.tlb.host_walks == HOST_WALKS_ALL,
                     .answered_ps = UMSIM_NEVER,
                     .origin = mmu->origin},
                    mmu->steering,
                    &mmu->stats.walks};
}

static PrefetchWalk *prefetch_slot(const Gmmu *mmu, uint64_t entry)
{
    return &mmu->prefetches[hash_quick(entry >> TLB_SHIFT_BITS) >> (32 - PREFETCH_BITS)];
}

static uint64_t await_prefetch(const Gmmu *mmu, uint64_t entry, uint64_t ready_ps)
{
    const PrefetchWalk *prefetch = mmu->prefetches ? prefetch_slot(mmu, entry) : NULL;
    return prefetch && prefetch->entry == entry ? MAX(ready_ps, prefetch->done_ps) : ready_ps;
}

static uint64_t walk_here_or_at_host(Gmmu *mmu, Lookup *lookup, unsigned shift,
                                     unsigned entry_shift, uint64_t ready_ps, bool only_queues)
{
    if (mmu->spec->config.tlb.host_walks == HOST_WALKS_ALL)
        return host_mmu_translate(mmu->host, lookup, entry_shift, ready_ps + mmu->host_latency_ps) +
               mmu->host_latency_ps;
    return walk(mmu, lookup->event.address, shift, ready_ps, only_queues);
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
                return await_prefetch(mmu, tlb_entry(address, entry_shift), ready_ps);
        }
        mmu->stats.misses[level]++;
    }
    if (lookup_ask_policy(lookup, UMSIM_MISSED_LAST_TLB, entry_shift, ready_ps))
        return UMSIM_NEVER;
    return walk_here_or_at_host(mmu, lookup, shift, entry_shift, ready_ps, only_queues);
}

uint64_t translate_after_miss(Gmmu *mmu, const SmTlbs *tlbs, uint64_t address, unsigned shift,
                              uint64_t ready_ps, bool only_queues)
{
    if (G_UNLIKELY(mmu->spec->config.tlb.is_perfect))
        return ready_ps;
    Lookup lookup = begin_lookup(mmu, tlbs->sm, address);
    mmu->stats.misses[0]++;
    ready_ps = search_and_walk(mmu, tlbs, &lookup, shift, ready_ps, only_queues);
    return MIN(ready_ps, lookup.event.answered_ps);
}

uint64_t translation_fail_on_gpu(Gmmu *mmu, unsigned sm, uint64_t address, uint64_t ready_ps)
{
    const TlbConfig *config = &mmu->spec->config.tlb;
    mmu->stats.lookups++;
    if (config->is_perfect)
        return ready_ps;
    for (int level = 0; level < TLB_LEVELS; level++) {
        mmu->stats.misses[level]++;
        if (config->levels[level].entries)
            ready_ps += config->levels[level].latency_ps;
    }
    Lookup lookup = begin_lookup(mmu, sm, address);
    if (lookup_ask_policy(&lookup, UMSIM_WILL_FAULT, SMALL_PAGE_SHIFT, ready_ps))
        ready_ps = lookup.event.answered_ps;
    else if (config->host_walks != HOST_WALKS_ALL)
        ready_ps = translation_walk(mmu, address, ready_ps);
    return MIN(ready_ps, lookup.event.answered_ps);
}

uint64_t translation_fail_at_host(Gmmu *mmu, unsigned sm, uint64_t address, uint64_t ready_ps)
{
    const TlbConfig *config = &mmu->spec->config.tlb;
    if (config->host_walks == HOST_WALKS_NEVER || config->is_perfect)
        return ready_ps;
    Lookup lookup = begin_lookup(mmu, sm, address);
    return host_mmu_walk_to_fault(mmu->host, &lookup, ready_ps);
}

uint64_t translate_to_fault(Gmmu *mmu, const SmTlbs *tlbs, uint64_t address, uint64_t ready_ps)
{
    const MachineConfig *config = &mmu->spec->config;
    if (config->faults.are_served_singly)
        return ready_ps;
    ready_ps = translation_fail_on_gpu(mmu, tlbs->sm, address, ready_ps);
    return config->tlb.host_walks == HOST_WALKS_NEVER
               ? ready_ps
               : translation_fail_at_host(mmu, tlbs->sm, address, ready_ps + mmu->host_latency_ps);
}

/* Returns 0 if the address is not mapped. */
static unsigned mapping_shift(const PageTable *table, uint64_t address)
{
    const PageLeaf *leaf = page_table_find_leaf(table, address);
    return leaf && pte_permission(leaf_pte(leaf, &table->geometry, address)) != PERMIT_NONE
               ? leaf_mapping_shift(leaf, &table->geometry, address)
               : 0;
}

void translation_fill(Gmmu *mmu, const PageTable *table, unsigned sm, uint64_t address)
{
    int level = gmmu_last_level(mmu);
    unsigned shift = mapping_shift(table, address);
    Tlb *tlb = gmmu_tlbs_of(mmu, sm).levels[level];
    if (shift && tlb->ways)
        tlb_access(tlb, address, shift + mmu->extra_shift[level]);
}

bool translation_prefetch(Gmmu *mmu, const PageTable *table, unsigned sm, uint64_t address)
{
    int level = gmmu_last_level(mmu);
    unsigned shift = mapping_shift(table, address), entry_shift = shift + mmu->extra_shift[level];
    uint64_t entry = tlb_entry(address, entry_shift), now_ps = mmu->queue->now_ps;
    Tlb *tlb = gmmu_tlbs_of(mmu, sm).levels[level];
    /* A hit in a first TLB never waits, so a prefetch into one would cost no time. */
    if (!shift || !level || tlb_holds(tlb, entry))
        return false;
    if (!mmu->prefetches)
        mmu->prefetches = g_new0(PrefetchWalk, 1 << PREFETCH_BITS);
    PrefetchWalk *slot = prefetch_slot(mmu, entry);
    if (slot->done_ps > now_ps)
        return false;
    /* No policy hears of this walk, or one prefetch could lead to another for ever. */
    Lookup lookup = begin_lookup(mmu, sm, address);
    lookup.steering = &(SteeringPort){0};
    *slot = (PrefetchWalk){entry,
                           walk_here_or_at_host(mmu, &lookup, shift, entry_shift, now_ps, false)};
    tlb_add(tlb, entry);
    return true;
}
