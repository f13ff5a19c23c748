#include "models/hardware/mmu/gmmu.h"

#include "models/base/page_runs.h"
#include "models/hardware/mmu/guest_entries.h"

enum { MOST_RANGES_PER_SHOOTDOWN = 4 };

static uint64_t sms_per_tlb(const MachineConfig *config, int level)
{
    uint64_t sharers = config->tlb.levels[level].shared_by_sms;
    return sharers ? sharers : config->gpu.sms;
}

static void free_policy_tlb(void *tlb)
{
    tlb_clear(tlb);
    g_free(tlb);
}

void gmmu_init(Gmmu *mmu, UmsimProcessor gpu, const MachineSpec *spec, const EventQueue *queue,
               const SteeringPort *steering, HostMmu *host, uint64_t host_latency_ps)
{
    const MachineConfig *config = &spec->config;
    *mmu =
        (Gmmu){.first_latency_ps = config->tlb.levels[0].latency_ps,
               .gpu = gpu,
               .spec = spec,
               .queue = queue,
               .steering = steering,
               .host = host,
               .host_latency_ps = host_latency_ps,
               .walkers = walkers_new(&config->tlb, config->tlb.walkers),
               .ats = iommu_new((IommuShape){config->tlb.ats_entries, config->host.page_bytes,
                                             config->tlb.ats_walkers, config->tlb.ats_latency_ps}),
               .policy_tlbs = g_ptr_array_new_with_free_func(free_policy_tlb),
               .lenders = g_ptr_array_new()};
    for (int level = 0; level < TLB_LEVELS; level++) {
        const TlbLevelConfig *tlb = &config->tlb.levels[level];
        mmu->extra_shift[level] = log2_of(tlb->pages_per_entry);
        mmu->tlb_counts[level] = (unsigned)divide_up(config->gpu.sms, sms_per_tlb(config, level));
        mmu->tlbs[level] = g_new(Tlb, mmu->tlb_counts[level]);
        for (unsigned i = 0; i < mmu->tlb_counts[level]; i++)
            mmu->tlbs[level][i] = tlb_new(tlb->entries, tlb->ways);
    }
}

void gmmu_clear(Gmmu *mmu)
{
    for (int level = 0; level < TLB_LEVELS; level++) {
        for (unsigned i = 0; i < mmu->tlb_counts[level]; i++)
            tlb_clear(&mmu->tlbs[level][i]);
        g_free(mmu->tlbs[level]);
    }
    walkers_clear(&mmu->walkers);
    iommu_clear(&mmu->ats);
    g_ptr_array_unref(mmu->policy_tlbs);
    g_ptr_array_unref(mmu->lenders);
    g_free(mmu->prefetches);
}

SmTlbs gmmu_tlbs_of(const Gmmu *mmu, unsigned sm)
{
    SmTlbs tlbs = {.sm = sm};
    for (int level = 0; level < TLB_LEVELS; level++)
        tlbs.levels[level] = &mmu->tlbs[level][sm / sms_per_tlb(&mmu->spec->config, level)];
    return tlbs;
}

int gmmu_last_level(const Gmmu *mmu)
{
    int level = TLB_LEVELS - 1;
    while (level && !mmu->spec->config.tlb.levels[level].entries)
        level--;
    return level;
}

Tlb *gmmu_add_policy_tlb(Gmmu *mmu, unsigned entries)
{
    Tlb *tlb = g_new(Tlb, 1);
    *tlb = tlb_new(entries, 0);
    g_ptr_array_add(mmu->policy_tlbs, tlb);
    return tlb;
}

void gmmu_add_lender(Gmmu *mmu, const Gmmu *lender)
{
    int level = gmmu_last_level(lender);
    for (unsigned i = 0; i < lender->tlb_counts[level]; i++)
        g_ptr_array_add(mmu->lenders, &lender->tlbs[level][i]);
}

static void invalidate(Gmmu *mmu, uint64_t block_address, unsigned first_page, unsigned end_page)
{
    unsigned page_shift = mmu->spec->geometry.page_shift;
    uint64_t first = block_address + ((uint64_t)first_page << page_shift);
    uint64_t last = block_address + ((uint64_t)end_page << page_shift) - 1;
    for (int level = 0; level < TLB_LEVELS; level++)
        for (unsigned i = 0; i < mmu->tlb_counts[level]; i++)
            if (mmu->tlbs[level][i].shifts_seen)
                tlb_invalidate(&mmu->tlbs[level][i], first, last);
    for (guint i = 0; i < mmu->policy_tlbs->len; i++)
        tlb_invalidate(mmu->policy_tlbs->pdata[i], first, last);
    tlb_invalidate(&mmu->host->tlb, first, last);
    guest_entries_invalidate(mmu->lenders, first, last);
}

/* Like NVIDIA's driver, this gives up on single ranges when there are many. */
void gmmu_shoot_down(Gmmu *mmu, uint64_t block_address, const UmsimPages *pages)
{
    if (pages_count_runs(*pages) > MOST_RANGES_PER_SHOOTDOWN)
        invalidate(mmu, block_address, 0, mmu->spec->geometry.pages_per_block);
    else
        for (unsigned first = 0, end = 0; pages_next_run(pages, &first, &end); first = end)
            invalidate(mmu, block_address, first, end);
    mmu->stats.shootdowns++;
}
