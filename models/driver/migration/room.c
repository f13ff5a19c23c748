#include "models/driver/migration/room.h"

#include "models/driver/migration/eviction.h"
#include "models/driver/migration/frames.h"
#include "models/driver/migration/mapping.h"
#include "models/driver/migration/system_memory.h"

/* Returns the pages that have a frame afterwards. */
static UmsimPages claim_frames(BlockOp *op, UmsimProcessor gpu, UmsimPages pages)
{
    uint64_t lacking = frames_take_piece(op, gpu, pages) ? 0 : frames_lacking(op, gpu, pages);
    if (!lacking)
        return pages;
    FramePool *pool = &op->pager->pools[gpu];
    frame_pool_begin_claim(pool, op->block, pages);
    eviction_make_room(op->pager, op->worker, gpu, op->block, lacking);
    frame_pool_end_claim(pool);
    /* The victims may have been those that shared the block's own frame. */
    return frames_take_piece(op, gpu, pages) ? pages : frames_fill(op, gpu, pages);
}

/* Speculative pages get frames only once all the demanded ones have theirs. */
static UmsimPages find_room(BlockOp *op, const Move *move)
{
    if (move->to == UMSIM_CPU) {
        residency_need_host_memory(op);
        return move->pages;
    }
    if (umsim_pages_any(umsim_pages_and(move->pages, block_system_pages(op->block))))
        return system_memory_grant(op->pager, op->block, move);
    frames_renew(op, move->to, move->pages);
    UmsimPages demanded = umsim_pages_without(move->pages, move->speculative);
    UmsimPages granted = claim_frames(op, move->to, demanded);
    if (!umsim_pages_any(move->speculative) ||
        umsim_pages_any(umsim_pages_without(demanded, granted)))
        return granted;
    return umsim_pages_or(granted, claim_frames(op, move->to, move->pages));
}

UmsimPages move_making_room(BlockOp *op, const Move *move)
{
    if (!umsim_pages_any(move->pages))
        return move->pages;
    UmsimPages pages = find_room(op, move);
    residency_move(op, move, pages);
    return pages;
}

bool room_may_come(const BlockOp *op, UmsimPages lacking, UmsimPages granted)
{
    const Pager *pager = op->pager;
    return pager->decisions->can_evict &&
           umsim_pages_any(umsim_pages_without(lacking, block_system_pages(op->block))) &&
           (pager->workers->holds.holders || umsim_pages_any(granted));
}

UmsimPages move_contested_pages(const BlockOp *op, const Move *move, UmsimProcessor requester,
                                UmsimPages atomics)
{
    UmsimBlock *block = op->block;
    UmsimProcessors holders = block->holders & ~UMSIM_ONLY(requester);
    UmsimPages contested = {0};
    if (!holders)
        return contested;
    UmsimPages missing = umsim_pages_without(move->pages, block->on[move->to].resident);
    UmsimPages collapsing = umsim_pages_and(umsim_pages_without(move->pages, move->duplicate),
                                            block_resident_elsewhere(block, move->to));
    UmsimPages revoking =
        umsim_pages_or(atomics, mapping_foreign_atomics(op->pager->space, block, requester));
    UMSIM_FOR_EACH_PROCESSOR (holder, holders) {
        ProcessorState *state = &block->on[holder];
        /* One more duplicate does no harm to a holder that only reads a copy of its own. */
        UmsimPages safe = umsim_pages_and(
            move->duplicate,
            umsim_pages_without(state->resident, *permitted_pages(state, PERMIT_WRITE)));
        UmsimPages harmed = umsim_pages_or(umsim_pages_without(missing, safe),
                                           umsim_pages_or(collapsing, revoking));
        contested = umsim_pages_or(contested, umsim_pages_and(harmed, compact_get(state->held)));
    }
    return umsim_pages_and(contested, move->pages);
}
