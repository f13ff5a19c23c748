#include "models/driver/migration/residency.h"

#include "models/driver/migration/frames.h"
#include "models/driver/migration/mapping.h"
#include "models/driver/state/va_space.h"
#include "models/observers/checker.h"
#include "models/observers/compulsory.h"

static UmsimPages used_by_anyone(const UmsimBlock *block, bool only_writes)
{
    UmsimPages used = {0};
    for (unsigned i = 0; i < block->side_count; i++) {
        const PageLeaf *leaf = block->sides[i].leaf;
        if (leaf)
            used = umsim_pages_or(used, only_writes ? leaf->used[1]
                                                    : umsim_pages_or(leaf->used[0], leaf->used[1]));
    }
    return used;
}

UmsimPages residency_used_since_allocated(const BlockSide *side)
{
    if (!side->leaf)
        return compact_get(side->once_used);
    return umsim_pages_or(compact_get(side->once_used),
                          umsim_pages_or(side->leaf->used[0], side->leaf->used[1]));
}

UmsimPages residency_ever_used(const BlockSide *side)
{
    return umsim_pages_or(compact_get(side->used_before_free),
                          residency_used_since_allocated(side));
}

static void forget_use(UmsimBlock *block, UmsimPages pages)
{
    for (BlockSide *side = block->sides; side < block->sides + block->side_count; side++) {
        if (!side->leaf)
            continue;
        compact_set(&side->once_used, residency_used_since_allocated(side));
        if (side != &block->sides[UMSIM_CPU])
            compact_add(&block->once_written, side->leaf->used[1]);
        for (int writes = 0; writes < 2; writes++)
            side->leaf->used[writes] = umsim_pages_without(side->leaf->used[writes], pages);
    }
}

void residency_note_prefetched(Driver *driver, UmsimBlock *block, UmsimProcessor processor,
                               UmsimPages pages)
{
    BlockSide *side = &block->sides[processor];
    side->prefetched = umsim_pages_or(side->prefetched, pages);
    driver->stats.prefetched_bytes += bytes_of(driver, pages);
}

void residency_judge_prefetches(Driver *driver, UmsimBlock *block, UmsimProcessor processor,
                                UmsimPages pages)
{
    BlockSide *side = &block->sides[processor];
    pages = umsim_pages_and(pages, side->prefetched);
    if (!umsim_pages_any(pages))
        return;
    side->prefetched = umsim_pages_without(side->prefetched, pages);
    driver->stats.prefetched_used_bytes +=
        bytes_of(driver, umsim_pages_and(pages, used_by_anyone(block, false)));
}

static void drop_copies(Visit *visit, UmsimProcessor processor, UmsimPages pages)
{
    Driver *driver = visit->driver;
    BlockSide *side = &visit->block->sides[processor];
    pages = umsim_pages_and(pages, side->resident);
    if (!umsim_pages_any(pages))
        return;
    residency_judge_prefetches(driver, visit->block, processor, pages);
    side->resident = umsim_pages_without(side->resident, pages);
    if (processor != UMSIM_CPU) {
        driver->memories[processor].bytes_out += bytes_of(driver, pages);
        frames_vacate(driver, visit->block, processor, pages);
    }
}

/* The host takes the block's memory in one piece, and clears it unless copies will fill it. */
static void need_host_memory(Visit *visit)
{
    const Driver *driver = visit->driver;
    UmsimBlock *block = visit->block;
    if (block->has_host_memory)
        return;
    block->has_host_memory = true;
    UmsimPages all = umsim_pages_range(block->first_page, block->end_page);
    visit_spend(visit, WORK_ALLOCATE, umsim_pages_count(all) * driver->config.costs.host_page_ps);
    if (umsim_pages_any(umsim_pages_without(all, block->populated)))
        visit_spend(
            visit, WORK_ZERO,
            transfer_time_ps(bytes_of(driver, all), driver->machine->config.host.thread_bandwidth));
}

void residency_copy_leg(Visit *visit, UmsimProcessor from, UmsimProcessor to, UmsimPages pages,
                        uint64_t commands)
{
    Driver *driver = visit->driver;
    visit_add_copy(visit, from, to, bytes_of(driver, pages), commands);
    while (umsim_pages_any(pages)) {
        UmsimPages share;
        AllocationStats *stats =
            &address_space_take_share(driver, visit->block, &pages, &share)->stats;
        stats->copied_bytes[copy_direction(from, to)] += bytes_of(driver, share);
        stats->evicted_bytes += visit->evicts && from != UMSIM_CPU ? bytes_of(driver, share) : 0;
    }
}

static void copy_pages(Visit *visit, const Move *move, UmsimProcessor from, UmsimPages pages)
{
    Driver *driver = visit->driver;
    if (!umsim_pages_any(pages))
        return;
    uint64_t commands = pages_count_runs(umsim_pages_and(pages, move->speculative)) +
                        pages_count_runs(umsim_pages_without(pages, move->speculative));
    unsigned host_legs = from == UMSIM_CPU || move->to == UMSIM_CPU;
    if (!host_legs && !(driver->config.peer_copies && can_reach(driver, from, move->to)))
        host_legs = 2;
    visit_spend(visit, WORK_COPY,
                driver->config.costs.copy_page_ps * host_legs * umsim_pages_count(pages));
    if (host_legs == 2) {
        need_host_memory(visit);
        residency_copy_leg(visit, from, UMSIM_CPU, pages, commands);
        residency_copy_leg(visit, UMSIM_CPU, move->to, pages, commands);
    } else {
        residency_copy_leg(visit, from, move->to, pages, commands);
    }
    driver->memories[move->to].bytes_in += bytes_of(driver, pages);
    driver->stats.evicted_bytes += visit->evicts ? bytes_of(driver, pages) : 0;
    driver->stats.explicit_bytes +=
        move->cause == UMSIM_CAUSE_EXPLICIT ? bytes_of(driver, pages) : 0;
    if (driver->checking)
        check_copy(driver, visit->block, from, move->to, pages);
}

static void tell_moved(Visit *visit, const Move *move, UmsimProcessor from, UmsimPages pages)
{
    for (int kind = 0; kind < 4; kind++) {
        bool speculative = kind & 1, duplicated = kind & 2;
        UmsimMove told = {
            visit->block, pages, from, move->to, speculative ? UMSIM_CAUSE_PREFETCHER : move->cause,
            duplicated};
        told.pages =
            (speculative ? umsim_pages_and : umsim_pages_without)(told.pages, move->speculative);
        told.pages =
            (duplicated ? umsim_pages_and : umsim_pages_without)(told.pages, move->duplicate);
        if (umsim_pages_any(told.pages))
            POLICIES_TELL(&visit->driver->policies, on_move, &told);
    }
}

/* A change to a page's copies may change which is closest, so only mappings of a processor's own
 * surviving copy stay. */
static void unmap_stale(Visit *visit, const Move *move, UmsimPages changing)
{
    UmsimPages shared = umsim_pages_and(changing, move->duplicate);
    UMSIM_FOR_EACH_PROCESSOR (processor, visit->driver->everyone) {
        const UmsimPages *resident = &visit->block->sides[processor].resident;
        UmsimPages surviving =
            processor == move->to ? *resident : umsim_pages_and(*resident, shared);
        if (processor == UMSIM_CPU)
            surviving = umsim_pages_without(surviving, move->mirror);
        else if (processor != move->to)
            surviving = umsim_pages_without(surviving, compact_get(visit->block->striped));
        UmsimPages unmapped =
            mapping_revoke(visit, processor, umsim_pages_without(changing, surviving), PERMIT_READ);
        UmsimPages weakened = mapping_revoke(
            visit, processor, umsim_pages_without(shared, move->mirror), PERMIT_WRITE);
        if (processor != UMSIM_CPU && !umsim_pages_any(umsim_pages_or(unmapped, weakened)))
            mapping_broadcast_invalidation(visit, processor, changing);
    }
}

static void fetch_copies(Visit *visit, const Move *move, UmsimPages missing)
{
    Driver *driver = visit->driver;
    UmsimBlock *block = visit->block;
    UmsimPages spared = {0};
    if (driver->config.dirty_tracking && visit->evicts && move->to == UMSIM_CPU)
        spared = umsim_pages_without(compact_get(block->clean), used_by_anyone(block, true));
    for (unsigned i = 1; i < block->side_count && umsim_pages_any(missing); i++) {
        UmsimProcessor from = driver->by_distance[move->to][i];
        UmsimPages there = umsim_pages_and(missing, block->sides[from].resident);
        if (!umsim_pages_any(there))
            continue;
        missing = umsim_pages_without(missing, there);
        copy_pages(visit, move, from, umsim_pages_without(there, spared));
        tell_moved(visit, move, from, there);
    }
    if (umsim_pages_any(missing)) {
        driver->memories[move->to].bytes_in += bytes_of(driver, missing);
        if (driver->checking)
            check_copy(driver, block, UMSIM_NOWHERE, move->to, missing);
        tell_moved(visit, move, UMSIM_NOWHERE, missing);
    }
}

static UmsimPages find_room(Visit *visit, const Move *move)
{
    if (move->to == UMSIM_CPU) {
        need_host_memory(visit);
        return move->pages;
    }
    frames_renew(visit->driver, visit->block, move->to, move->pages);
    bool may_evict = !visit->evicts;
    UmsimPages demanded = umsim_pages_without(move->pages, move->speculative);
    UmsimPages granted = frames_claim(visit, move->to, demanded, may_evict);
    if (!umsim_pages_any(move->speculative) ||
        umsim_pages_any(umsim_pages_without(demanded, granted)))
        return granted;
    return frames_claim(visit, move->to, move->pages, may_evict);
}

/* Called before the old copies go, with the pages that are new to the destination. */
static void restart_histories(Visit *visit, const Move *move, UmsimPages missing)
{
    Driver *driver = visit->driver;
    UmsimBlock *block = visit->block;
    UMSIM_FOR_EACH_PROCESSOR (processor, driver->everyone)
        residency_judge_prefetches(driver, block, processor, missing);
    UmsimPages dirty = umsim_pages_and(missing, used_by_anyone(block, true));
    compact_remove(&block->clean, dirty);
    compact_add(&block->clean, umsim_pages_and(missing, block->sides[UMSIM_CPU].resident));
    forget_use(block, missing);
    residency_note_prefetched(
        driver, block, move->to,
        umsim_pages_and(umsim_pages_and(missing, move->speculative), block->populated));
}

UmsimPages residency_move(Visit *visit, const Move *move)
{
    Driver *driver = visit->driver;
    UmsimBlock *block = visit->block;
    if (!umsim_pages_any(move->pages))
        return move->pages;
    UmsimPages pages = find_room(visit, move);
    UmsimPages missing = umsim_pages_without(pages, block->sides[move->to].resident);
    UmsimPages exclusive = umsim_pages_without(pages, move->duplicate);
    UmsimPages changing = umsim_pages_or(
        missing, umsim_pages_and(exclusive, block_resident_elsewhere(block, move->to)));
    UmsimPages mirror = umsim_pages_and(pages, move->mirror);
    changing = umsim_pages_or(changing, umsim_pages_and(mirror, block->sides[UMSIM_CPU].resident));
    compact_remove(&block->mirrored, changing);
    compact_add(&block->mirrored, mirror);
    if (!umsim_pages_any(changing))
        return pages;
    uint64_t evicted_before = driver->stats.evicted_bytes;
    visit_note_moving(visit, missing);
    unmap_stale(visit, move, changing);
    fetch_copies(visit, move, missing);
    restart_histories(visit, move, missing);
    if (visit->evicts)
        driver->stats.dropped_bytes +=
            bytes_of(driver, changing) - (driver->stats.evicted_bytes - evicted_before);
    UMSIM_FOR_EACH_PROCESSOR (other, driver->everyone & ~UMSIM_ONLY(move->to))
        drop_copies(visit, other,
                    other == UMSIM_CPU ? umsim_pages_or(exclusive, mirror) : exclusive);
    compact_remove(&block->striped, changing);
    compact_add(&block->striped,
                umsim_pages_and(missing, umsim_pages_and(exclusive, move->striped)));
    block->sides[move->to].resident = umsim_pages_or(block->sides[move->to].resident, pages);
    block->populated = umsim_pages_or(block->populated, pages);
    block_note_taken(block, move->to, changing);
    return pages;
}

void residency_discard(Visit *visit, UmsimPages pages)
{
    UmsimBlock *block = visit->block;
    UMSIM_FOR_EACH_PROCESSOR (processor, visit->driver->everyone)
        mapping_revoke(visit, processor, pages, PERMIT_READ);
    UMSIM_FOR_EACH_PROCESSOR (processor, visit->driver->everyone) {
        drop_copies(visit, processor, pages);
        if (processor != UMSIM_CPU)
            frames_detach_empty(visit->driver, block, processor);
    }
    compulsory_note_free(visit->driver, block, pages);
    forget_use(block, pages);
    for (BlockSide *side = block->sides; side < block->sides + block->side_count; side++) {
        compact_set(&side->used_before_free, residency_ever_used(side));
        compact_remove(&side->once_used, pages);
    }
    block->populated = umsim_pages_without(block->populated, pages);
    compact_remove(&block->placed, pages);
    compact_remove(&block->clean, pages);
    compact_remove(&block->striped, pages);
    compact_remove(&block->mirrored, pages);
    block->has_host_memory &= umsim_pages_any(block->populated);
}
