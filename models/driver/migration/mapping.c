#include "models/driver/migration/mapping.h"

#include "models/hardware/mmu/translation.h"

static void write_paged(const Driver *driver, UmsimBlock *block, UmsimProcessor processor,
                        UmsimPages pages)
{
    BlockSide *side = &block->sides[processor];
    const PageGeometry *geometry = &driver->machine->geometry;
    pages = umsim_pages_and(pages, *side_may(side, PERMIT_READ));
    for (unsigned i = 0; i < block->side_count && umsim_pages_any(pages); i++) {
        UmsimProcessor home = driver->by_distance[processor][i];
        UmsimPages there = umsim_pages_and(pages, block->sides[home].resident);
        pages = umsim_pages_without(pages, there);
        for (Permission permission = PERMIT_ATOMIC;
             permission != PERMIT_NONE && umsim_pages_any(there); permission--) {
            UmsimPages permitted = umsim_pages_and(there, *side_may(side, permission));
            there = umsim_pages_without(there, permitted);
            if (!umsim_pages_any(permitted))
                continue;
            leaf_write(side->leaf, geometry, &permitted, page_entry(home, permission));
            UmsimPages striped = umsim_pages_and(permitted, compact_get(block->striped));
            if (processor != UMSIM_CPU && umsim_pages_any(striped))
                leaf_write(side->leaf, geometry, &striped, page_entry(UMSIM_STRIPED, permission));
        }
    }
}

static PageEntry fixed_entry(const Region *region, UmsimProcessor processor)
{
    switch (region->advice.kind) {
    case UMSIM_MEMORY_PINNED:
        return page_entry(UMSIM_CPU, PERMIT_ATOMIC);
    case UMSIM_MEMORY_EVERYWHERE:
        return page_entry(processor, PERMIT_ATOMIC);
    case UMSIM_MEMORY_DEVICE:
        return processor == UMSIM_CPU ? 0 : page_entry(region->device, PERMIT_ATOMIC);
    default:
        return 0;
    }
}

void mapping_rewrite(const Driver *driver, UmsimBlock *block, UmsimProcessor processor,
                     UmsimPages pages)
{
    BlockSide *side = &block->sides[processor];
    if (!side->leaf)
        return;
    for (guint i = 0; i < block->regions->len; i++) {
        const Region *region = block_region(block, i);
        UmsimPages within =
            umsim_pages_and(pages, umsim_pages_range(region->first_page, region->end_page));
        leaf_write(side->leaf, &driver->machine->geometry, &within, fixed_entry(region, processor));
    }
    write_paged(driver, block, processor,
                umsim_pages_without(pages, compact_get(side->uncommitted)));
}

void mapping_commit(const Driver *driver, UmsimBlock *block, UmsimPages still_moving)
{
    UMSIM_FOR_EACH_PROCESSOR (processor, block->has_uncommitted) {
        BlockSide *side = &block->sides[processor];
        if (side->leaf)
            write_paged(driver, block, processor,
                        umsim_pages_without(compact_get(side->uncommitted), still_moving));
        compact_set(&side->uncommitted,
                    umsim_pages_and(compact_get(side->uncommitted), still_moving));
        if (!compact_any(side->uncommitted))
            block->has_uncommitted &= ~UMSIM_ONLY(processor);
    }
}

static bool first_time(UmsimProcessors *charged, UmsimProcessor processor)
{
    bool first = !(*charged & UMSIM_ONLY(processor));
    *charged |= UMSIM_ONLY(processor);
    return first;
}

static void invalidate(Visit *visit, UmsimProcessor gpu, UmsimPages pages, bool is_mapped,
                       uint64_t wait_ps)
{
    Driver *driver = visit->driver;
    Machine *machine = driver->machine;
    UmsimContext *policy = driver->policies.roles[ROLE_TRANSLATION];
    UmsimInvalidation invalidation = {visit->block, gpu, pages, is_mapped, 0, wait_ps, true};
    if (machine->config.tlb.invalidation_walks)
        invalidation.walks = divide_up(umsim_pages_count(pages), driver->facts.pages_per_gpu_page);
    if (policy && policy->policy.invalidate)
        policy->policy.invalidate(policy, &invalidation);
    uint64_t clock_ps = visit->worker->clock_ps, walked_ps = clock_ps;
    for (uint64_t i = 0; i < MIN(invalidation.walks, UMSIM_MOST_PAGES); i++)
        walked_ps = translation_walk(&machine->gpus[gpu], visit->block->address, clock_ps);
    /* The GPUs walk at the same time, so each adds only what it takes beyond the others. */
    uint64_t walking_ps = invalidation.awaits_walks ? walked_ps - clock_ps : 0;
    uint64_t beyond_ps = walking_ps - MIN(walking_ps, visit->walking_ps);
    visit->walking_ps += beyond_ps;
    visit_spend(visit, WORK_UNMAP, MIN(invalidation.wait_ps, PS_PER_S) + beyond_ps);
}

void mapping_broadcast_invalidation(Visit *visit, UmsimProcessor gpu, UmsimPages pages)
{
    if (!visit->driver->machine->config.tlb.invalidation_walks)
        return;
    pages = umsim_pages_and(pages, block_resident_elsewhere(visit->block, UMSIM_NOWHERE));
    pages = umsim_pages_without(pages, visit->block->sides[UMSIM_CPU].resident);
    if (umsim_pages_any(pages))
        invalidate(visit, gpu, pages, false, 0);
}

UmsimPages mapping_revoke(Visit *visit, UmsimProcessor processor, UmsimPages pages, Permission lost)
{
    Driver *driver = visit->driver;
    const DriverCosts *costs = &driver->config.costs;
    BlockSide *side = &visit->block->sides[processor];
    pages = umsim_pages_and(pages, *side_may(side, lost));
    if (!umsim_pages_any(pages))
        return pages;
    for (Permission permission = lost; permission <= PERMIT_ATOMIC; permission++)
        *side_may(side, permission) = umsim_pages_without(*side_may(side, permission), pages);
    mapping_rewrite(driver, visit->block, processor, pages);
    bool first = first_time(&visit->unmap_charged, processor);
    if (processor == UMSIM_CPU) {
        visit_spend(visit, WORK_UNMAP,
                    first * costs->cpu_unmap_ps +
                        umsim_pages_count(pages) * costs->cpu_unmap_page_ps);
    } else {
        invalidate(visit, processor, pages, true,
                   first * costs->gpu_unmap_ps + visit->worker->owes_flush * costs->gpu_flush_ps);
        visit->worker->owes_flush = false;
        translation_shoot_down(&driver->machine->gpus[processor], visit->block->address, &pages);
    }
    return pages;
}

static bool has_native_atomics(const Driver *driver, UmsimProcessor processor, UmsimProcessor home)
{
    return driver->machine->topology->fast_to[home] & UMSIM_ONLY(processor);
}

UmsimPages mapping_foreign_atomics(const Driver *driver, UmsimBlock *block,
                                   UmsimProcessor processor)
{
    UmsimPages pages = {0};
    if (driver->machine->permission_for_atomics != PERMIT_ATOMIC)
        return pages;
    UMSIM_FOR_EACH_PROCESSOR (home, driver->everyone)
        UMSIM_FOR_EACH_PROCESSOR (other, driver->everyone & ~UMSIM_ONLY(processor) &
                                             ~driver->machine->topology->fast_to[home])
            pages = umsim_pages_or(pages,
                                   umsim_pages_and(block->sides[home].resident,
                                                   *side_may(&block->sides[other], PERMIT_ATOMIC)));
    return pages;
}

static void revoke_and_tell(Visit *visit, UmsimProcessor loser, UmsimPages pages, Permission lost)
{
    UmsimRevocation revocation = {visit->block, mapping_revoke(visit, loser, pages, lost), loser};
    if (umsim_pages_any(revocation.pages))
        POLICIES_TELL(&visit->driver->policies, on_revocation, &revocation);
}

/* Atomics without a native link are safe only while nobody else writes. */
static void settle_atomics(Visit *visit, UmsimProcessor processor, UmsimProcessor home,
                           UmsimPages writes, UmsimPages atomics)
{
    const Driver *driver = visit->driver;
    if (driver->machine->permission_for_atomics != PERMIT_ATOMIC)
        return;
    UMSIM_FOR_EACH_PROCESSOR (other, driver->everyone & ~UMSIM_ONLY(processor)) {
        bool other_is_native = has_native_atomics(driver, other, home);
        if (processor != UMSIM_CPU &&
            !(other_is_native && has_native_atomics(driver, processor, home)))
            revoke_and_tell(visit, other, atomics, PERMIT_WRITE);
        if (!other_is_native)
            revoke_and_tell(visit, other, writes, PERMIT_ATOMIC);
    }
}

static UmsimPages add_permission(BlockSide *side, Permission permission, UmsimPages pages)
{
    UmsimPages gained = umsim_pages_without(pages, *side_may(side, permission));
    *side_may(side, permission) = umsim_pages_or(*side_may(side, permission), pages);
    return gained;
}

/* Returns the pages whose mapping changed. */
static UmsimPages grant_at_home(Visit *visit, UmsimProcessor processor, UmsimProcessor home,
                                UmsimPages pages, const Grant *grant)
{
    UmsimBlock *block = visit->block;
    BlockSide *side = &block->sides[processor];
    UmsimPages unwritable =
        umsim_pages_or(grant->read_only, mapping_foreign_atomics(visit->driver, block, processor));
    unwritable = umsim_pages_or(
        umsim_pages_without(unwritable, grant->writes),
        umsim_pages_without(block_resident_elsewhere(block, home), compact_get(block->mirrored)));
    UmsimPages writes = umsim_pages_without(pages, unwritable);
    UmsimPages atomics = umsim_pages_and(writes, grant->atomics);
    settle_atomics(visit, processor, home, writes, atomics);
    if (has_native_atomics(visit->driver, processor, home))
        atomics = writes;
    UmsimPages changed = add_permission(side, PERMIT_READ, pages);
    changed = umsim_pages_or(changed, add_permission(side, PERMIT_WRITE, writes));
    return umsim_pages_or(changed, add_permission(side, PERMIT_ATOMIC, atomics));
}

void mapping_grant(Visit *visit, UmsimProcessor processor, const Grant *grant)
{
    const Driver *driver = visit->driver;
    const DriverCosts *costs = &driver->config.costs;
    UmsimBlock *block = visit->block;
    UmsimPages left = umsim_pages_and(grant->pages, block->populated), changed = {0};
    for (unsigned i = 0; i < block->side_count && umsim_pages_any(left); i++) {
        UmsimProcessor home = driver->by_distance[processor][i];
        UmsimPages there = umsim_pages_and(left, block->sides[home].resident);
        left = umsim_pages_without(left, there);
        if (umsim_pages_any(there) && can_reach(driver, processor, home))
            changed = umsim_pages_or(changed, grant_at_home(visit, processor, home, there, grant));
    }
    if (!umsim_pages_any(changed))
        return;
    compact_add(&block->sides[processor].uncommitted, changed);
    block->has_uncommitted |= UMSIM_ONLY(processor);
    if (processor == UMSIM_CPU)
        visit_spend(visit, WORK_MAP, umsim_pages_count(changed) * costs->cpu_map_page_ps);
    else
        visit_spend(visit, WORK_MAP,
                    first_time(&visit->map_charged, processor) * costs->gpu_map_ps +
                        first_time(&block->set_up, processor) * costs->block_setup_ps);
}

void mapping_follow_advice(Visit *visit, UmsimPages pages)
{
    const UmsimBlock *block = visit->block;
    for (guint i = 0; i < block->regions->len; i++) {
        const Region *region = block_region(block, i);
        const UmsimAdvice *advice = &region->advice;
        if (advice->read_mostly)
            continue;
        UMSIM_FOR_EACH_PROCESSOR (processor, advice->accessed_by) {
            Grant grant = {.pages = umsim_pages_and(pages, block_paged_pages(block, region))};
            /* The preferred processor faults instead, which brings the pages home. */
            if (processor == advice->preferred && advice->kind != UMSIM_MEMORY_SYSTEM)
                grant.pages = umsim_pages_and(grant.pages, block->sides[processor].resident);
            mapping_grant(visit, processor, &grant);
        }
    }
}
