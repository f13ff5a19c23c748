#include "models/driver/migration/residency.h"

#include "models/base/page_runs.h"
#include "models/driver/migration/cached_lines.h"
#include "models/driver/migration/frames.h"
#include "models/driver/migration/invalidation.h"
#include "models/driver/migration/mapping.h"
#include "models/driver/migration/system_memory.h"
#include "models/driver/state/mirroring.h"
#include "models/driver/state/striping.h"

static UmsimProcessors everyone(const BlockOp *op)
{
    return op->pager->space->spec->processors;
}

ALWAYS_INLINE void drop_copies(BlockOp *op, UmsimProcessor processor, UmsimPages pages)
{
    ProcessorState *state = &op->block->on[processor];
    pages = umsim_pages_and(pages, state->resident);
    if (!umsim_pages_any(pages))
        return;
    REPORT(op->pager->observers, on_drop, op->block, processor, pages);
    state->resident = umsim_pages_without(state->resident, pages);
    if (processor == UMSIM_CPU)
        return;
    system_memory_note_departure(op, processor, pages);
    frames_vacate(op, processor, pages);
    UmsimPages striped = umsim_pages_and(pages, compact_get(op->block->striped));
    UMSIM_FOR_EACH_PROCESSOR (gpu, umsim_pages_any(striped) ? op->pager->space->spec->gpus
                                                            : UMSIM_ONLY(processor))
        cached_lines_drop(op, gpu, gpu == processor ? pages : striped);
}

/* The host takes the block's memory in one piece, and clears it unless copies will fill it. */
void residency_need_host_memory(BlockOp *op)
{
    UmsimBlock *block = op->block;
    if (block->host_pages)
        return;
    UmsimPages all = block_allocated_pages(block);
    block->host_pages = umsim_pages_count(all);
    va_space_take_host_memory(op->pager->space, bytes_of(op->pager->geometry, all));
    block_op_spend(op, WORK_ALLOCATE, umsim_pages_count(all) * block_op_costs(op)->host_page_ps);
    if (umsim_pages_any(umsim_pages_without(all, block->populated)))
        block_op_spend(op, WORK_ZERO,
                       transfer_time_ps(bytes_of(op->pager->geometry, all),
                                        op->pager->space->spec->config.host.thread_bandwidth));
}

/* Between GPUs that cannot map each other, a copy is staged through the host. */
static void copy_pages(BlockOp *op, const Move *move, UmsimProcessor from, UmsimPages pages)
{
    const Pager *pager = op->pager;
    if (!umsim_pages_any(pages))
        return;
    uint64_t commands = pages_count_runs(umsim_pages_and(pages, move->speculative)) +
                        pages_count_runs(umsim_pages_without(pages, move->speculative));
    unsigned host_legs = from == UMSIM_CPU || move->to == UMSIM_CPU;
    if (!host_legs &&
        !(pager->config->peer_copies && can_reach(pager->space->topology, from, move->to)))
        host_legs = 2;
    block_op_spend(
        op, WORK_COPY,
        block_op_costs(op)->copy_page_ps * host_legs * umsim_pages_count(pages) +
            block_op_costs(op)->system_page_ps *
                umsim_pages_count(umsim_pages_and(pages, block_system_pages(op->block))));
    if (host_legs == 2) {
        residency_need_host_memory(op);
        block_op_copy(op, from, UMSIM_CPU, pages, commands);
        block_op_copy(op, UMSIM_CPU, move->to, pages, commands);
    } else {
        block_op_copy(op, from, move->to, pages, commands);
    }
    if (move->cause == UMSIM_CAUSE_EXPLICIT)
        pager->stats->explicit_bytes += bytes_of(pager->geometry, pages);
    REPORT(pager->observers, on_content_copied, op->block, from, move->to, pages);
}

/* Policies hear separately of demanded and prefetched pages, and of moves and duplicates. */
static void notify_of_move(const BlockOp *op, const Move *move, UmsimProcessor from,
                           UmsimPages pages)
{
    const Decisions *decisions = op->pager->decisions;
    bool any_speculative = umsim_pages_any(move->speculative);
    for (int kind = 0; kind < (umsim_pages_any(move->duplicate) ? 4 : 2);
         kind += any_speculative ? 1 : 2) {
        bool speculative = kind & 1, duplicated = kind & 2;
        UmsimMove told = {
            op->block, pages, from, move->to, speculative ? UMSIM_CAUSE_PREFETCHER : move->cause,
            duplicated};
        told.pages =
            (speculative ? umsim_pages_and : umsim_pages_without)(told.pages, move->speculative);
        told.pages =
            (duplicated ? umsim_pages_and : umsim_pages_without)(told.pages, move->duplicate);
        if (umsim_pages_any(told.pages))
            worker_pay(op->worker, decisions->on_move(decisions->policies, &told));
    }
}

/* A change to a page's copies may change which is closest, so only mappings of a processor's own
 * surviving copy stay. Those become read-only if the page is duplicated. */
static void unmap_stale(BlockOp *op, const Move *move, UmsimPages changing)
{
    UmsimPages shared = umsim_pages_and(changing, move->duplicate);
    UMSIM_FOR_EACH_PROCESSOR (processor, everyone(op)) {
        if (!umsim_pages_any(umsim_pages_and(
                changing, *permitted_pages(&op->block->on[processor], PERMIT_READ)))) {
            if (processor != UMSIM_CPU)
                invalidation_broadcast(op, processor, changing);
            continue;
        }
        const UmsimPages *resident = &op->block->on[processor].resident;
        UmsimPages surviving =
            processor == move->to ? *resident : umsim_pages_and(*resident, shared);
        if (processor == UMSIM_CPU)
            surviving = umsim_pages_without(surviving, move->mirror);
        else if (processor != move->to)
            surviving = striping_plain_pages(op->block, surviving);
        UmsimPages unmapped =
            mapping_revoke(op, processor, umsim_pages_without(changing, surviving), PERMIT_READ);
        UmsimPages weakened =
            mapping_revoke(op, processor, umsim_pages_without(shared, move->mirror), PERMIT_WRITE);
        if (processor != UMSIM_CPU && !umsim_pages_any(umsim_pages_or(unmapped, weakened)))
            invalidation_broadcast(op, processor, changing);
    }
}

/* With dirty tracking, an eviction need not copy pages whose old host copy is still good. */
static UmsimPages spared_by_dirty_tracking(const BlockOp *op, const Move *move)
{
    if (!op->pager->config->dirty_tracking || !op->evicts || move->to != UMSIM_CPU)
        return (UmsimPages){0};
    return umsim_pages_without(compact_get(op->block->clean), block_dirty_pages(op->block));
}

/* Copies each missing page from its closest copy, and returns the pages that needed copying. */
static UmsimPages fetch_content(BlockOp *op, const Move *move, UmsimPages missing)
{
    const UmsimBlock *block = op->block;
    UmsimPages spared = spared_by_dirty_tracking(op, move), copied = {0};
    for (unsigned i = 1; i < block->processor_count && umsim_pages_any(missing); i++) {
        UmsimProcessor from = op->pager->space->proximity.order[move->to][i];
        UmsimPages there = umsim_pages_and(missing, block->on[from].resident);
        if (!umsim_pages_any(there))
            continue;
        missing = umsim_pages_without(missing, there);
        copied = umsim_pages_or(copied, umsim_pages_without(there, spared));
        copy_pages(op, move, from, umsim_pages_without(there, spared));
        notify_of_move(op, move, from, there);
    }
    if (umsim_pages_any(missing)) {
        REPORT(op->pager->observers, on_content_copied, block, UMSIM_NOWHERE, move->to, missing);
        notify_of_move(op, move, UMSIM_NOWHERE, missing);
    }
    return copied;
}

/* A new copy starts with clear accessed and dirty bits. What the old bits said goes into `clean`
 * first, so this must run before the old copies are dropped. */
static void restart_access_bits(BlockOp *op, const Move *move, UmsimPages arrived)
{
    UmsimBlock *block = op->block;
    compact_remove(&block->clean, umsim_pages_and(arrived, block_dirty_pages(block)));
    compact_add(&block->clean, umsim_pages_and(arrived, block->on[UMSIM_CPU].resident));
    REPORT(op->pager->observers, on_arrival, block, arrived);
    cached_lines_remember(op, arrived);
    block_clear_access_bits(block, arrived);
    UmsimPages prefetched =
        umsim_pages_and(umsim_pages_and(arrived, move->speculative), block->populated);
    if (umsim_pages_any(prefetched))
        REPORT(op->pager->observers, on_prefetched, block, move->to, prefetched);
}

static void count_eviction(const BlockOp *op, UmsimPages leaving, UmsimPages copied)
{
    const Pager *pager = op->pager;
    pager->stats->evicted_bytes += bytes_of(pager->geometry, copied);
    UmsimPages dropped = umsim_pages_without(leaving, copied);
    pager->stats->dropped_bytes += bytes_of(pager->geometry, dropped);
    while (umsim_pages_any(dropped)) {
        UmsimPages share;
        Allocation *owner = va_space_take_share(pager->space, op->block, &dropped, &share);
        owner->stats.dropped_bytes += bytes_of(pager->geometry, share);
    }
}

/* A page's copies change if the destination lacks one, or if it must end up with the only one.
 * Everything that maps such a page is unmapped first, its content is copied next, and the copies
 * that are not to survive are dropped last. */
void residency_move(BlockOp *op, const Move *move, UmsimPages pages)
{
    UmsimBlock *block = op->block;
    UmsimPages missing = umsim_pages_without(pages, block->on[move->to].resident);
    UmsimPages exclusive = umsim_pages_without(pages, move->duplicate);
    UmsimPages collapsing = umsim_pages_and(exclusive, block_resident_elsewhere(block, move->to));
    UmsimPages mirror = umsim_pages_and(pages, move->mirror);
    UmsimPages changing = mirroring_update(block, umsim_pages_or(missing, collapsing), mirror);
    if (!umsim_pages_any(changing))
        return;

    transfer_note_moving(op->transfer, missing);
    unmap_stale(op, move, changing);
    UmsimPages copied = fetch_content(op, move, missing);
    restart_access_bits(op, move, missing);
    if (op->evicts)
        count_eviction(op, changing, copied);

    UMSIM_FOR_EACH_PROCESSOR (other, everyone(op) & ~UMSIM_ONLY(move->to))
        drop_copies(op, other, other == UMSIM_CPU ? umsim_pages_or(exclusive, mirror) : exclusive);
    striping_update(block, changing,
                    umsim_pages_and(missing, umsim_pages_and(exclusive, move->striped)));
    if (move->to != UMSIM_CPU)
        system_memory_note_arrival(op, move->to, missing);
    block->on[move->to].resident = umsim_pages_or(block->on[move->to].resident, pages);
    block->populated = umsim_pages_or(block->populated, pages);
    block_note_taken(block, move->to, changing);
    UMSIM_FOR_EACH_PROCESSOR (gpu, move->to == UMSIM_CPU ? 0 : op->remapped & ~UMSIM_ONLY(move->to))
        mapping_grant(op, gpu, &(Grant){.pages = umsim_pages_and(exclusive, changing)});
}

void residency_discard(BlockOp *op, UmsimPages pages)
{
    UmsimBlock *block = op->block;
    UMSIM_FOR_EACH_PROCESSOR (processor, everyone(op))
        mapping_revoke(op, processor, pages, PERMIT_READ);
    UMSIM_FOR_EACH_PROCESSOR (processor, everyone(op)) {
        drop_copies(op, processor, pages);
        if (processor != UMSIM_CPU)
            frame_pool_detach_empty(&op->pager->pools[processor], block);
    }
    REPORT(op->pager->observers, on_discard, block, pages);
    block_clear_access_bits(block, pages);
    block->populated = umsim_pages_without(block->populated, pages);
    compact_remove(&block->placed, pages);
    compact_remove(&block->clean, pages);
    compact_remove(&block->striped, pages);
    compact_remove(&block->mirrored, pages);
    if (umsim_pages_any(block->populated))
        return;
    op->pager->space->host_bytes -= block->host_pages * op->pager->geometry->page_bytes;
    block->host_pages = 0;
}
