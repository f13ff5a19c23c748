#include "models/hardware/mmu/host_mmu.h"

/* A walk for a fault, which a fault replay may yet cancel. */
typedef struct {
    UmsimProcessor gpu;
    uint32_t walker;
    uint64_t walk_ps, end_ps;
} BookedWalk;

void host_mmu_init(HostMmu *mmu, const TlbConfig *config, const EventQueue *queue)
{
    *mmu = (HostMmu){config, queue, tlb_new(config->host_entries, config->host_ways),
                     walkers_new(config, config->host_walkers),
                     g_array_new(FALSE, FALSE, sizeof(BookedWalk))};
}

void host_mmu_clear(HostMmu *mmu)
{
    tlb_clear(&mmu->tlb);
    walkers_clear(&mmu->walkers);
    g_array_unref(mmu->booked);
}

/* Walks end nearly in the order of booking, so this forgets nearly all that are over. */
static void book(HostMmu *mmu, BookedWalk walk)
{
    GArray *booked = mmu->booked;
    if (booked->len &&
        g_array_index(booked, BookedWalk, booked->len / 2).end_ps <= mmu->queue->now_ps) {
        guint over = 0;
        while (over < booked->len &&
               g_array_index(booked, BookedWalk, over).end_ps <= mmu->queue->now_ps)
            over++;
        g_array_remove_range(booked, 0, over);
    }
    g_array_append_val(booked, walk);
}

static uint64_t walk(HostMmu *mmu, Lookup *lookup, unsigned shift, uint64_t ready_ps)
{
    ResourcePool *pool = &mmu->walkers.pool;
    uint64_t now_ps = mmu->queue->now_ps;
    lookup->event.queue_ps = resource_wait_ps(pool->servers[pool->next], now_ps);
    if (lookup_ask_policy(lookup, UMSIM_HOST_WALK, shift, ready_ps))
        return lookup->event.answered_ps;
    ++*lookup->walks;
    uint32_t walker = pool->next;
    uint64_t walk_ps = walkers_walk_ps(&mmu->walkers, lookup->event.address, shift);
    uint64_t walked_ps = resource_pool_use(pool, now_ps, ready_ps, walk_ps);
    /* Otherwise the queue is mostly of walks for mapped pages, for which warps do wait. */
    if (mmu->config->host_walks == HOST_WALKS_FAULTS)
        book(mmu, (BookedWalk){lookup->event.gpu, walker, walk_ps, pool->servers[walker].free_ps});
    return walked_ps;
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

void host_mmu_cancel_walks(HostMmu *mmu, UmsimProcessor gpu, uint64_t time_ps)
{
    ResourcePool *pool = &mmu->walkers.pool;
    if (!mmu->booked->len)
        return;
    for (uint32_t i = 0; i < pool->count; i++)
        pool->servers[i].free_ps = MIN(pool->servers[i].free_ps, time_ps);
    guint kept = 0;
    for (guint i = 0; i < mmu->booked->len; i++) {
        BookedWalk walk = g_array_index(mmu->booked, BookedWalk, i);
        if (walk.gpu == gpu || walk.end_ps <= time_ps)
            continue;
        walk.walk_ps = MIN(walk.walk_ps, walk.end_ps - time_ps);
        walk.end_ps = resource_queue(&pool->servers[walk.walker], time_ps, walk.walk_ps);
        g_array_index(mmu->booked, BookedWalk, kept++) = walk;
    }
    g_array_set_size(mmu->booked, kept);
}
