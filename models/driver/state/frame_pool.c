#include "models/driver/state/frame_pool.h"

#include <string.h>

FramePool frame_pool_new(const MachineSpec *spec, UmsimProcessor gpu)
{
    return (FramePool){.gpu = gpu,
                       .geometry = &spec->geometry,
                       .frames = g_array_new(FALSE, FALSE, sizeof(Frame)),
                       .total_frames = spec->config.gpu.memory_bytes_of[gpu_number(gpu)] /
                                       spec->config.gpu.frame_bytes,
                       .oldest_empty = UMSIM_NO_FRAME,
                       .newest_empty = UMSIM_NO_FRAME};
}

void frame_pool_clear(FramePool *pool)
{
    g_array_unref(pool->frames);
}

static uint64_t reserved_frames(const FramePool *pool)
{
    uint64_t frame_bytes = pool->geometry->page_bytes * pool->geometry->pages_per_frame;
    return pool->reserved_bytes ? divide_up(pool->reserved_bytes, frame_bytes) : 0;
}

uint64_t frame_pool_capacity(const FramePool *pool)
{
    uint64_t reserved = reserved_frames(pool);
    return pool->total_frames - MIN(pool->total_frames, reserved);
}

uint64_t frame_pool_room(const FramePool *pool)
{
    uint64_t capacity = frame_pool_capacity(pool);
    return capacity - MIN(capacity, pool->filled_frames);
}

uint64_t frame_pool_free_bytes(const FramePool *pool)
{
    uint64_t unfilled_bytes = (pool->total_frames - pool->filled_frames) *
                              pool->geometry->page_bytes * pool->geometry->pages_per_frame;
    return unfilled_bytes - MIN(unfilled_bytes, pool->reserved_bytes);
}

void frame_pool_set_capacity(FramePool *pool, uint64_t frames)
{
    uint64_t reserved = pool->total_frames - frame_pool_capacity(pool);
    pool->total_frames = reserved + CLAMP(frames, pool->filled_frames, UMSIM_NO_FRAME - 1);
}

void frame_pool_reserve(FramePool *pool, uint64_t bytes)
{
    pool->reserved_bytes += bytes;
}

void frame_pool_unreserve(FramePool *pool, uint64_t bytes)
{
    pool->reserved_bytes -= bytes;
}

bool frame_pool_is_overfull(const FramePool *pool)
{
    return reserved_frames(pool) + pool->filled_frames > pool->total_frames;
}

static bool is_wanted(const FramePool *pool, const UmsimBlock *block, unsigned first_page)
{
    if (!block->holders && block != pool->claimed_block)
        return false;
    UmsimPages wanted =
        umsim_pages_and(block_held_by_others(block, UMSIM_NOWHERE), block->on[pool->gpu].resident);
    if (block == pool->claimed_block)
        wanted = umsim_pages_or(wanted, pool->claimed_pages);
    return umsim_pages_any(umsim_pages_and(frame_pages(pool, first_page), wanted));
}

bool frame_is_evictable(const FramePool *pool, UmsimFrame frame)
{
    if (!frame_is_filled(pool, frame))
        return false;
    FOR_EACH_SHARER (block, pool, frame)
        if (is_wanted(pool, block, frame_at(pool, frame)->first_page))
            return false;
    return true;
}

bool frame_is_claimed(const FramePool *pool, UmsimFrame frame)
{
    FOR_EACH_SHARER (block, pool, frame)
        if (block == pool->claimed_block)
            return true;
    return false;
}

void frame_pool_begin_claim(FramePool *pool, const UmsimBlock *block, UmsimPages pages)
{
    pool->claimed_block = block;
    pool->claimed_pages = pages;
}

void frame_pool_end_claim(FramePool *pool)
{
    pool->claimed_block = NULL;
    pool->claims_ended++;
}

void frame_pool_empty(FramePool *pool, UmsimFrame index)
{
    Frame *frame = frame_at(pool, index);
    for (UmsimBlock *block = frame->block;
         (block = g_steal_pointer(&block->on[pool->gpu].next_sharer));)
        *frame_slot(pool, block, 0) = UMSIM_NO_FRAME;
    frame->filled = false;
    frame->older = pool->newest_empty;
    frame->newer = UMSIM_NO_FRAME;
    *(frame->older == UMSIM_NO_FRAME ? &pool->oldest_empty : &frame_at(pool, frame->older)->newer) =
        index;
    pool->newest_empty = index;
    pool->filled_frames--;
}

static void unlink_empty(FramePool *pool, UmsimFrame index)
{
    const Frame *frame = frame_at(pool, index);
    *(frame->older == UMSIM_NO_FRAME ? &pool->oldest_empty : &frame_at(pool, frame->older)->newer) =
        frame->newer;
    *(frame->newer == UMSIM_NO_FRAME ? &pool->newest_empty : &frame_at(pool, frame->newer)->older) =
        frame->older;
}

static void detach(const FramePool *pool, Frame *frame)
{
    *frame_slot(pool, frame->block, frame->first_page) = UMSIM_NO_FRAME;
    frame->block = NULL;
}

/* Frames that were never used go first, and then the one that has been empty for longest. */
static FilledFrame take_frame(FramePool *pool)
{
    if (pool->frames->len < frame_pool_capacity(pool))
        return (FilledFrame){g_array_set_size(pool->frames, pool->frames->len + 1)->len - 1,
                             .was_never_used = true};
    FilledFrame taken = {pool->oldest_empty,
                         .taken_from = frame_at(pool, pool->oldest_empty)->block};
    unlink_empty(pool, taken.frame);
    if (taken.taken_from)
        detach(pool, frame_at(pool, taken.frame));
    return taken;
}

void frame_pool_add_slots(const FramePool *pool, UmsimBlock *block)
{
    ProcessorState *state = &block->on[pool->gpu];
    if (state->frames)
        return;
    size_t count = pool->geometry->pages_per_block / pool->geometry->pages_per_frame;
    state->frames = g_new(UmsimFrame, count);
    memset(state->frames, 0xff, count * sizeof(UmsimFrame));
}

FilledFrame frame_pool_fill(FramePool *pool, UmsimBlock *block, unsigned first_page)
{
    frame_pool_add_slots(pool, block);
    UmsimFrame *slot = frame_slot(pool, block, first_page);
    FilledFrame filled = {*slot, .was_attached = true};
    if (*slot == UMSIM_NO_FRAME)
        filled = take_frame(pool);
    else
        unlink_empty(pool, *slot);
    *slot = filled.frame;
    uint16_t whole = block->on[pool->gpu].piece_pages = (uint16_t)pool->geometry->pages_per_frame;
    *frame_at(pool, *slot) = (Frame){
        .block = block, .first_page = (uint16_t)first_page, .taken_pages = whole, .filled = true};
    pool->filled_frames++;
    return filled;
}

void frame_pool_detach_empty(FramePool *pool, const UmsimBlock *block)
{
    for (unsigned page = 0; block->on[pool->gpu].frames && page < pool->geometry->pages_per_block;
         page += pool->geometry->pages_per_frame) {
        UmsimFrame frame = *frame_slot(pool, block, page);
        if (frame != UMSIM_NO_FRAME && !frame_at(pool, frame)->filled)
            detach(pool, frame_at(pool, frame));
    }
}
