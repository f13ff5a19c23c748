#include "models/driver/migration/frames.h"

#include "models/driver/state/frame_sharing.h"

static void notify(const Pager *pager, Worker *worker, UmsimProcessor gpu, UmsimFrame index,
                   UmsimFrameChange change)
{
    const Frame *frame = frame_at(&pager->pools[gpu], index);
    UmsimFrameEvent event = {gpu, index, change, frame->block, frame->first_page};
    worker_pay(worker, pager->decisions->on_frame(pager->decisions->policies, &event));
}

/* The pages in frames that the block has on the GPU. */
static UmsimPages framed_pages(const UmsimBlock *block, UmsimProcessor gpu)
{
    return umsim_pages_without(block->on[gpu].resident, block_system_pages(block));
}

static bool shares_frames(const Pager *pager)
{
    return pager->config->shares_frames &&
           pager->geometry->pages_per_frame == pager->geometry->pages_per_block;
}

/* The part of a frame that the block needs, to have `pages` beside those that it has. HMM takes
 * single pages, and managed memory takes all that is allocated of a block at once. */
static unsigned piece_pages(const BlockOp *op, UmsimProcessor gpu, UmsimPages pages)
{
    const UmsimBlock *block = op->block;
    pages = umsim_pages_or(pages, framed_pages(block, gpu));
    if (!block_region_at(block, umsim_pages_next(&pages, 0))->is_hmm)
        pages = umsim_pages_or(pages, block_allocated_pages(block));
    return umsim_pages_count(pages);
}

/* Policies know a frame by its first block, so it is a new one to them when that has gone. */
static void leave_shared_frame(const BlockOp *op, UmsimProcessor gpu, UmsimFrame frame)
{
    FramePool *pool = &op->pager->pools[gpu];
    bool was_first = frame_at(pool, frame)->block == op->block;
    if (was_first)
        notify(op->pager, op->worker, gpu, frame, UMSIM_FRAME_EMPTIED);
    frame_sharing_leave(pool, op->block);
    notify(op->pager, op->worker, gpu, frame, was_first ? UMSIM_FRAME_FILLED : UMSIM_FRAME_RENEWED);
}

/* A piece that has outgrown its frame changes to another at no cost, where the driver would spread
 * it over several. */
static void leave_frame(const BlockOp *op, UmsimProcessor gpu)
{
    const FramePool *pool = &op->pager->pools[gpu];
    UmsimFrame frame = frame_holding(pool, op->block, 0);
    if (frame != UMSIM_NO_FRAME)
        leave_shared_frame(op, gpu, frame);
}

bool frames_take_piece(const BlockOp *op, UmsimProcessor gpu, UmsimPages pages)
{
    FramePool *pool = &op->pager->pools[gpu];
    if (!shares_frames(op->pager) || !umsim_pages_any(pages))
        return false;
    unsigned wanted = piece_pages(op, gpu, pages);
    UmsimFrame own = frame_holding(pool, op->block, 0);
    if (own != UMSIM_NO_FRAME && op->block->on[gpu].piece_pages >= wanted)
        return true;
    UmsimFrame frame = frame_sharing_find(pool, op->block, wanted);
    if (frame == UMSIM_NO_FRAME)
        return false;
    if (frame != own) {
        leave_frame(op, gpu);
        frame_sharing_join(pool, frame, op->block);
    }
    frame_sharing_resize(pool, op->block, wanted);
    notify(op->pager, op->worker, gpu, frame, UMSIM_FRAME_RENEWED);
    return true;
}

uint64_t frames_lacking(const BlockOp *op, UmsimProcessor gpu, UmsimPages pages)
{
    const FramePool *pool = &op->pager->pools[gpu];
    if (shares_frames(op->pager))
        return umsim_pages_any(pages);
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
    if (shares_frames(op->pager) && !frame_pool_room(pool))
        return umsim_pages_and(pages, block->on[gpu].resident);
    if (shares_frames(op->pager))
        leave_frame(op, gpu);
    UmsimPages granted = pages, dirty = {0};
    FOR_EACH_FRAME (first, pool, &pages) {
        if (frame_holding(pool, block, first) != UMSIM_NO_FRAME)
            continue;
        if (!frame_pool_room(pool))
            granted = umsim_pages_without(granted, frame_pages(pool, first));
        else if (fill_one(op, pool, first))
            dirty = umsim_pages_or(dirty, frame_pages(pool, first));
    }
    if (shares_frames(op->pager))
        frame_sharing_resize(pool, op->block, piece_pages(op, gpu, pages));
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
    /* The driver renews a frame for a move only if one range with one advice fills the block. */
    if (shares_frames(op->pager) &&
        (op->block->on[gpu].piece_pages < pool->geometry->pages_per_frame ||
         op->block->regions->len > 1))
        return;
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
    FramePool *pool = &op->pager->pools[gpu];
    UmsimPages staying = framed_pages(op->block, gpu);
    FOR_EACH_FRAME (first, pool, &pages) {
        UmsimFrame frame = frame_holding(pool, op->block, first);
        if (frame == UMSIM_NO_FRAME ||
            umsim_pages_any(umsim_pages_and(staying, frame_pages(pool, first))))
            continue;
        if (frame_is_shared(pool, frame))
            leave_shared_frame(op, gpu, frame);
        else
            frames_empty(op->pager, op->worker, gpu, frame);
    }
}
