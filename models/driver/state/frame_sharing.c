#include "models/driver/state/frame_sharing.h"

static unsigned free_pages(const FramePool *pool, UmsimFrame frame)
{
    return frame_is_filled(pool, frame)
               ? pool->geometry->pages_per_frame - frame_at(pool, frame)->taken_pages
               : 0;
}

UmsimFrame frame_sharing_find(const FramePool *pool, const UmsimBlock *block, unsigned pages)
{
    UmsimFrame own = frame_holding(pool, block, 0);
    if (own != UMSIM_NO_FRAME && block->on[pool->gpu].piece_pages + free_pages(pool, own) >= pages)
        return own;
    for (unsigned i = 0; i < OPEN_FRAMES; i++)
        if (free_pages(pool, pool->open_frames[i]) >= pages)
            return pool->open_frames[i];
    return UMSIM_NO_FRAME;
}

/* The pool remembers the few frames with the most room. */
static void note_room(FramePool *pool, UmsimFrame frame)
{
    UmsimFrame *fullest = pool->open_frames;
    for (UmsimFrame *open = pool->open_frames; open < pool->open_frames + OPEN_FRAMES; open++) {
        if (*open == frame)
            return;
        if (free_pages(pool, *open) < free_pages(pool, *fullest))
            fullest = open;
    }
    if (free_pages(pool, frame) > free_pages(pool, *fullest))
        *fullest = frame;
}

void frame_sharing_resize(FramePool *pool, UmsimBlock *block, unsigned pages)
{
    ProcessorState *state = &block->on[pool->gpu];
    UmsimFrame index = frame_holding(pool, block, 0);
    Frame *frame = frame_at(pool, index);
    frame->taken_pages = (uint16_t)(frame->taken_pages - state->piece_pages + pages);
    state->piece_pages = (uint16_t)pages;
    if (free_pages(pool, index))
        note_room(pool, index);
}

void frame_sharing_join(FramePool *pool, UmsimFrame frame, UmsimBlock *block)
{
    ProcessorState *state = &block->on[pool->gpu];
    ProcessorState *first = &frame_at(pool, frame)->block->on[pool->gpu];
    frame_pool_add_slots(pool, block);
    frame_pool_detach_empty(pool, block);
    *frame_slot(pool, block, 0) = frame;
    state->piece_pages = 0;
    state->next_sharer = first->next_sharer;
    first->next_sharer = block;
}

void frame_sharing_leave(FramePool *pool, UmsimBlock *block)
{
    frame_sharing_resize(pool, block, 0);
    UmsimBlock **link = &frame_at(pool, *frame_slot(pool, block, 0))->block;
    while (*link != block)
        link = &(*link)->on[pool->gpu].next_sharer;
    *link = g_steal_pointer(&block->on[pool->gpu].next_sharer);
    *frame_slot(pool, block, 0) = UMSIM_NO_FRAME;
}
