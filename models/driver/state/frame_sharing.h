/* Blocks that need less than a whole frame take pieces of one together, as they take chunks of a
 * root chunk in NVIDIA's driver. The frame is still the unit of eviction, and it goes by the name
 * of its first block. Only frames that are as large as a block are shared. */
#pragma once

#include "models/driver/state/frame_pool.h"

static inline bool frame_is_shared(const FramePool *pool, UmsimFrame frame)
{
    return frame_at(pool, frame)->block->on[pool->gpu].next_sharer;
}

/* A filled frame in which the block can have a piece of that size, or UMSIM_NO_FRAME. Its own comes
 * first. */
UmsimFrame frame_sharing_find(const FramePool *pool, const UmsimBlock *block, unsigned pages);

/* The block must have no filled frame. */
void frame_sharing_join(FramePool *pool, UmsimFrame frame, UmsimBlock *block);

/* The block's frame must be shared, and stays filled. */
void frame_sharing_leave(FramePool *pool, UmsimBlock *block);

/* The block must have a filled frame with room for that many pages. */
void frame_sharing_resize(FramePool *pool, UmsimBlock *block, unsigned pages);
