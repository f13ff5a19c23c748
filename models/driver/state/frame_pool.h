/* One GPU's memory for paged data, in frames.
 *
 * A frame is filled while any page is resident in it. An empty frame stays attached to its block,
 * so that pages which come back need no zeroing, until another block needs it. */
#pragma once

#include "models/driver/state/holds.h"

typedef struct {
    UmsimBlock *block;       /* that it is attached to, or null */
    UmsimFrame older, newer; /* among the empty ones */
    uint16_t first_page;
    uint16_t taken_pages; /* by the pieces of its blocks: see frame_sharing.h */
    bool filled;
} Frame;

enum { OPEN_FRAMES = 8 };

typedef struct {
    UmsimProcessor gpu;
    const PageGeometry *geometry;
    GArray *frames; /* those that have been used so far */
    uint64_t total_frames, filled_frames;
    uint64_t reserved_bytes; /* by device memory, malloc memory and caches in DRAM */
    UmsimFrame oldest_empty, newest_empty;
    UmsimFrame open_frames[OPEN_FRAMES]; /* that may have room for another block's piece */
    /* The pages that are being given frames must not be evicted to make the room. */
    const UmsimBlock *claimed_block;
    UmsimPages claimed_pages;
    uint64_t claims_ended;
} FramePool;

FramePool frame_pool_new(const MachineSpec *spec, UmsimProcessor gpu);
void frame_pool_clear(FramePool *pool);

/* The frames that reservations leave for pages, and those of them that are not filled. */
uint64_t frame_pool_capacity(const FramePool *pool);
uint64_t frame_pool_room(const FramePool *pool);

/* What is neither reserved nor in a filled frame. */
uint64_t frame_pool_free_bytes(const FramePool *pool);

/* Never goes below the frames that are filled. */
void frame_pool_set_capacity(FramePool *pool, uint64_t frames);

void frame_pool_reserve(FramePool *pool, uint64_t bytes);
void frame_pool_unreserve(FramePool *pool, uint64_t bytes);

/* Whether the reservations and the filled frames together are more than the GPU has. */
bool frame_pool_is_overfull(const FramePool *pool);

static inline Frame *frame_at(const FramePool *pool, UmsimFrame frame)
{
    return &g_array_index(pool->frames, Frame, frame);
}

/* Loops over the blocks that have pages in a filled frame. */
#define FOR_EACH_SHARER(sharer, pool, frame)                                                       \
    for (UmsimBlock * (sharer) = frame_at(pool, frame)->block; (sharer);                           \
         (sharer) = (sharer)->on[(pool)->gpu].next_sharer)

/* Any number may be asked about. */
static inline bool frame_is_filled(const FramePool *pool, UmsimFrame frame)
{
    return frame < pool->frames->len && frame_at(pool, frame)->filled;
}

static inline UmsimPages frame_pages(const FramePool *pool, unsigned first_page)
{
    return umsim_pages_range(first_page, first_page + pool->geometry->pages_per_frame);
}

static inline unsigned frame_next_first_page(const FramePool *pool, const UmsimPages *pages,
                                             unsigned from)
{
    return umsim_pages_next(pages, from) & ~(pool->geometry->pages_per_frame - 1);
}

/* Loops over the first page of each frame that any of the pages lie in. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `first` is being declared. */
#define FOR_EACH_FRAME(first, pool, pages)                                                         \
    for (unsigned first = frame_next_first_page(pool, pages, 0); (first) < UMSIM_MOST_PAGES;       \
         (first) =                                                                                 \
             frame_next_first_page(pool, pages, (first) + (pool)->geometry->pages_per_frame))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Where the block notes the frame that is attached to the page. */
static inline UmsimFrame *frame_slot(const FramePool *pool, const UmsimBlock *block, unsigned page)
{
    return &block->on[pool->gpu].frames[page >> __builtin_ctz(pool->geometry->pages_per_frame)];
}

/* The page's frame if that is filled, and otherwise UMSIM_NO_FRAME. */
static inline UmsimFrame frame_holding(const FramePool *pool, const UmsimBlock *block,
                                       unsigned page)
{
    UmsimFrame frame =
        block->on[pool->gpu].frames ? *frame_slot(pool, block, page) : UMSIM_NO_FRAME;
    return frame_is_filled(pool, frame) ? frame : UMSIM_NO_FRAME;
}

/* Whether the frame is filled, and none of its pages is held or claimed. */
bool frame_is_evictable(const FramePool *pool, UmsimFrame frame);

/* Whether any block in the frame is being given room. */
bool frame_is_claimed(const FramePool *pool, UmsimFrame frame);

void frame_pool_begin_claim(FramePool *pool, const UmsimBlock *block, UmsimPages pages);
void frame_pool_end_claim(FramePool *pool);

typedef struct {
    UmsimFrame frame;
    bool was_attached; /* to these pages already */
    bool was_never_used;
    UmsimBlock *taken_from; /* the block that it was attached to instead, or null */
} FilledFrame;

/* Gives the block a slot for each frame that it may have, unless it has them. */
void frame_pool_add_slots(const FramePool *pool, UmsimBlock *block);

/* Fills a frame for the pages from `first_page` on. There must be room. */
FilledFrame frame_pool_fill(FramePool *pool, UmsimBlock *block, unsigned first_page);

/* Only the frame's first block stays attached to it. */
void frame_pool_empty(FramePool *pool, UmsimFrame index);

/* Makes the block give up its empty frames. */
void frame_pool_detach_empty(FramePool *pool, const UmsimBlock *block);
