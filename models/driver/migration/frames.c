#include "models/driver/migration/frames.h"

static void notify(const Pager *pager, Worker *worker, UmsimProcessor gpu, UmsimFrame index,
                   UmsimFrameChange change)
{
    const Frame *frame = frame_at(&pager->pools[gpu], index);
    UmsimFrameEvent event = {gpu, index, change, frame->block, frame->first_page};
    worker_pay(worker, pager->decisions->on_frame(pager->decisions->policies, &event));
}

uint64_t frames_lacking(const BlockOp *op, UmsimProcessor gpu, UmsimPages pages)
{
    const FramePool *pool = &op->pager->pools[gpu];
    uint64_t lacking = 0;
    FOR_EACH_FRAME (first, pool, &pages)
        lacking += frame_holding(pool, op->block, first) == UMSIM_NO_FRAME;
    return lacking;
}

/* Returns whether the frame may hold another block's data, and so needs zeroing. */
static bool fill_one(BlockOp *op, FramePool *pool, unsigned first_page)
{
    const Pager *pager = op->pager;
    FilledFrame filled = frame_pool_fill(pool, op->block, first_page);
    /* The frame's old pages may still be on their way out. */
    if (filled.taken_from)
        transfer_follow(op->transfer, filled.taken_from);
    GpuDriverStats *stats = &pager->stats->gpus[pool->gpu];
    stats->peak_frames = MAX(stats->peak_frames, pool->filled_frames);
    notify(pager, op->worker, pool->gpu, filled.frame, UMSIM_FRAME_FILLED);
    return !filled.was_attached && !(filled.was_never_used && pager->config->frames_arrive_zeroed);
}

UmsimPages frames_fill(BlockOp *op, UmsimProcessor gpu, UmsimPages pages)
{
    FramePool *pool = &op->pager->pools[gpu];
    const UmsimBlock *block = op->block;
    if (frame_pool_room(pool))
        block_op_spend(op, WORK_ALLOCATE, block_op_costs(op)->frame_ps);
    UmsimPages granted = pages, dirty = {0};
    FOR_EACH_FRAME (first, pool, &pages) {
        if (frame_holding(pool, block, first) != UMSIM_NO_FRAME)
            continue;
        if (!frame_pool_room(pool))
            granted = umsim_pages_without(granted, frame_pages(pool, first));
        else if (fill_one(op, pool, first))
            dirty = umsim_pages_or(dirty, frame_pages(pool, first));
    }
    /* Pages that have content anywhere will be overwritten by their copy. */
    dirty =
        umsim_pages_and(umsim_pages_without(dirty, block->populated), block_allocated_pages(block));
    if (umsim_pages_any(dirty))
        block_op_zero(op, gpu, dirty);
    return granted;
}

void frames_renew(const BlockOp *op, UmsimProcessor gpu, UmsimPages pages)
{
    const FramePool *pool = &op->pager->pools[gpu];
    FOR_EACH_FRAME (first, pool, &pages) {
        UmsimFrame frame = frame_holding(pool, op->block, first);
        if (frame != UMSIM_NO_FRAME)
            notify(op->pager, op->worker, gpu, frame, UMSIM_FRAME_RENEWED);
    }
}

void frames_empty(const Pager *pager, Worker *worker, UmsimProcessor gpu, UmsimFrame frame)
{
    frame_pool_empty(&pager->pools[gpu], frame);
    notify(pager, worker, gpu, frame, UMSIM_FRAME_EMPTIED);
}

void frames_vacate(const BlockOp *op, UmsimProcessor gpu, UmsimPages pages)
{
    const FramePool *pool = &op->pager->pools[gpu];
    FOR_EACH_FRAME (first, pool, &pages) {
        UmsimFrame frame = frame_holding(pool, op->block, first);
        UmsimPages staying = umsim_pages_and(op->block->on[gpu].resident, frame_pages(pool, first));
        if (frame != UMSIM_NO_FRAME && !umsim_pages_any(staying))
            frames_empty(op->pager, op->worker, gpu, frame);
    }
}
