/* GPU capacity: giving frames to pages, and asking the eviction policy when there are none. */
#pragma once

#include "models/driver/driver.h"

void frames_init(Driver *driver);
void frames_clear(Driver *driver);

static inline Frame *frame_at(const Driver *driver, UmsimProcessor gpu, UmsimFrame frame)
{
    return &g_array_index(driver->memories[gpu].frames, Frame, frame);
}

static inline UmsimPages frame_pages(const Driver *driver, unsigned first_page)
{
    return umsim_pages_range(first_page, first_page + driver->facts.pages_per_frame);
}

/* What fixed allocations leave. */
uint64_t frames_capacity(const Driver *driver, UmsimProcessor gpu);
uint64_t frames_free(const Driver *driver, UmsimProcessor gpu);

/* UMSIM_NO_FRAME unless the page's frame is filled. */
UmsimFrame frame_holding(const Driver *driver, const UmsimBlock *block, UmsimProcessor gpu,
                         unsigned page);
bool frame_is_evictable(const Driver *driver, UmsimProcessor gpu, UmsimFrame frame);

/* Returns those of the pages that have a frame afterwards. The caller must make them resident. */
UmsimPages frames_claim(Visit *visit, UmsimProcessor gpu, UmsimPages pages, bool may_evict);

/* Tells the policies that the driver named the filled frames of these pages as a destination. */
void frames_renew(Driver *driver, UmsimBlock *block, UmsimProcessor gpu, UmsimPages pages);

/* After pages have left: their frames stay attached, but are free for others if empty. */
void frames_vacate(Driver *driver, UmsimBlock *block, UmsimProcessor gpu, UmsimPages pages);
void frame_mark_empty(Driver *driver, UmsimProcessor gpu, UmsimFrame index);

/* Makes the block give up its empty frames. */
void frames_detach_empty(Driver *driver, UmsimBlock *block, UmsimProcessor gpu);

/* Evicts until `wanted` frames are free and none is over capacity, or the policy finds no victim.
 */
void eviction_make_room(Worker *worker, UmsimProcessor gpu, UmsimBlock *for_block, uint64_t wanted);

/* Evicts the evictable frames that hold these pages. */
void eviction_evict_pages(Worker *worker, UmsimProcessor gpu, UmsimBlock *block, UmsimPages pages);
