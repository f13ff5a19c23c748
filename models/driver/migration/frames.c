#include "models/driver/migration/frames.h"

#include <string.h>

/* Visits the first page of each frame that holds any of the pages. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `first` is being declared. */
#define FOR_EACH_FRAME(first, driver, pages)                                                       \
    for (unsigned first = next_frame(driver, pages, 0); (first) < UMSIM_MOST_PAGES;                \
         (first) = next_frame(driver, pages, (first) + (driver)->facts.pages_per_frame))
/* NOLINTEND(bugprone-macro-parentheses) */

static unsigned next_frame(const Driver *driver, const UmsimPages *pages, unsigned from)
{
    return umsim_pages_next(pages, from) & ~(driver->facts.pages_per_frame - 1);
}

void frames_init(Driver *driver)
{
    const GpuConfig *gpu = &driver->machine->config.gpu;
    UMSIM_FOR_EACH_PROCESSOR (id, driver->facts.gpus)
        driver->memories[id] = (GpuMemory){.frames = g_array_new(FALSE, FALSE, sizeof(Frame)),
                                           .capacity = gpu->memory_bytes / gpu->frame_bytes,
                                           .oldest_empty = UMSIM_NO_FRAME,
                                           .newest_empty = UMSIM_NO_FRAME};
}

void frames_clear(Driver *driver)
{
    UMSIM_FOR_EACH_PROCESSOR (id, driver->facts.gpus)
        g_array_unref(driver->memories[id].frames);
}

uint64_t frames_capacity(const Driver *driver, UmsimProcessor gpu)
{
    const GpuMemory *memory = &driver->memories[gpu];
    return memory->capacity -
           MIN(memory->capacity,
               divide_up(memory->device_bytes, driver->machine->config.gpu.frame_bytes));
}

uint64_t frames_free(const Driver *driver, UmsimProcessor gpu)
{
    uint64_t capacity = frames_capacity(driver, gpu);
    return capacity - MIN(capacity, driver->memories[gpu].filled);
}

static UmsimFrame *slot_of(const Driver *driver, const UmsimBlock *block, UmsimProcessor gpu,
                           unsigned page)
{
    return &block->sides[gpu].frames[page >> __builtin_ctz(driver->facts.pages_per_frame)];
}

UmsimFrame frame_holding(const Driver *driver, const UmsimBlock *block, UmsimProcessor gpu,
                         unsigned page)
{
    UmsimFrame frame =
        block->sides[gpu].frames ? *slot_of(driver, block, gpu, page) : UMSIM_NO_FRAME;
    return frame != UMSIM_NO_FRAME && frame_at(driver, gpu, frame)->filled ? frame : UMSIM_NO_FRAME;
}

bool frame_is_evictable(const Driver *driver, UmsimProcessor gpu, UmsimFrame frame)
{
    if (frame >= driver->memories[gpu].frames->len || !frame_at(driver, gpu, frame)->filled)
        return false;
    const UmsimBlock *block = frame_at(driver, gpu, frame)->block;
    if (!block->holders && block != driver->claim.block)
        return true;
    UmsimPages pages = frame_pages(driver, frame_at(driver, gpu, frame)->first_page);
    UmsimPages wanted =
        umsim_pages_and(block_held_by_others(block, UMSIM_NOWHERE), block->sides[gpu].resident);
    if (block == driver->claim.block)
        wanted = umsim_pages_or(wanted, driver->claim.pages);
    return !umsim_pages_any(umsim_pages_and(pages, wanted));
}

static void tell(Driver *driver, UmsimProcessor gpu, UmsimFrame frame, UmsimFrameChange change)
{
    UmsimFrameEvent event = {gpu, frame, change, frame_at(driver, gpu, frame)->block,
                             frame_at(driver, gpu, frame)->first_page};
    POLICIES_TELL(&driver->policies, on_frame, &event);
}

void frame_mark_empty(Driver *driver, UmsimProcessor gpu, UmsimFrame index)
{
    GpuMemory *memory = &driver->memories[gpu];
    Frame *frame = frame_at(driver, gpu, index);
    frame->filled = false;
    frame->older = memory->newest_empty;
    frame->newer = UMSIM_NO_FRAME;
    *(frame->older == UMSIM_NO_FRAME ? &memory->oldest_empty
                                     : &frame_at(driver, gpu, frame->older)->newer) = index;
    memory->newest_empty = index;
    memory->filled--;
    for (unsigned i = 0; i < driver->policies.count; i++)
        frame_queues_remove(driver->policies.all[i]->frame_queues[gpu], index);
    tell(driver, gpu, index, UMSIM_FRAME_EMPTIED);
}

static void unlink_empty(Driver *driver, UmsimProcessor gpu, UmsimFrame index)
{
    GpuMemory *memory = &driver->memories[gpu];
    const Frame *frame = frame_at(driver, gpu, index);
    *(frame->older == UMSIM_NO_FRAME ? &memory->oldest_empty
                                     : &frame_at(driver, gpu, frame->older)->newer) = frame->newer;
    *(frame->newer == UMSIM_NO_FRAME ? &memory->newest_empty
                                     : &frame_at(driver, gpu, frame->newer)->older) = frame->older;
}

static void detach(Driver *driver, UmsimProcessor gpu, Frame *frame)
{
    *slot_of(driver, frame->block, gpu, frame->first_page) = UMSIM_NO_FRAME;
    frame->block = NULL;
}

/* Sets *is_new if no block has had the frame before. */
static UmsimFrame take_frame(Visit *visit, UmsimProcessor gpu, bool *is_new)
{
    Driver *driver = visit->driver;
    GArray *frames = driver->memories[gpu].frames;
    *is_new = frames->len < frames_capacity(driver, gpu);
    if (*is_new)
        return g_array_set_size(frames, frames->len + 1)->len - 1;
    UmsimFrame index = driver->memories[gpu].oldest_empty;
    Frame *frame = frame_at(driver, gpu, index);
    unlink_empty(driver, gpu, index);
    if (frame->block) {
        visit_follow(visit, frame->block);
        detach(driver, gpu, frame);
    }
    return index;
}

/* Returns whether the frame needs zeroing. */
static bool fill(Visit *visit, UmsimProcessor gpu, unsigned first_page)
{
    Driver *driver = visit->driver;
    UmsimFrame *slot = slot_of(driver, visit->block, gpu, first_page);
    bool attached = *slot != UMSIM_NO_FRAME, is_new = false;
    if (attached)
        unlink_empty(driver, gpu, *slot);
    else
        *slot = take_frame(visit, gpu, &is_new);
    *frame_at(driver, gpu, *slot) =
        (Frame){.block = visit->block, .first_page = (uint16_t)first_page, .filled = true};
    driver->memories[gpu].filled++;
    driver->stats.gpus[gpu].peak_frames =
        MAX(driver->stats.gpus[gpu].peak_frames, driver->memories[gpu].filled);
    tell(driver, gpu, *slot, UMSIM_FRAME_FILLED);
    return !attached && !(is_new && driver->config.frames_arrive_zeroed);
}

static void add_frame_slots(const Driver *driver, BlockSide *side)
{
    size_t count = driver->facts.pages_per_block / driver->facts.pages_per_frame;
    side->frames = g_new(UmsimFrame, count);
    memset(side->frames, 0xff, count * sizeof(UmsimFrame));
}

UmsimPages frames_claim(Visit *visit, UmsimProcessor gpu, UmsimPages pages, bool may_evict)
{
    Driver *driver = visit->driver;
    UmsimBlock *block = visit->block;
    uint64_t wanted = 0;
    FOR_EACH_FRAME (first, driver, &pages)
        wanted += frame_holding(driver, block, gpu, first) == UMSIM_NO_FRAME;
    if (!wanted)
        return pages;
    if (may_evict) {
        driver->claim = (FrameClaim){block, pages};
        eviction_make_room(visit->worker, gpu, block, wanted);
        driver->claim.block = NULL;
        driver->claims_ended++;
    }
    if (frames_free(driver, gpu)) {
        visit_spend(visit, WORK_ALLOCATE, driver->config.costs.frame_ps);
        if (!block->sides[gpu].frames)
            add_frame_slots(driver, &block->sides[gpu]);
    }
    UmsimPages granted = pages, dirty = {0};
    FOR_EACH_FRAME (first, driver, &pages) {
        if (frame_holding(driver, block, gpu, first) != UMSIM_NO_FRAME)
            continue;
        if (!frames_free(driver, gpu))
            granted = umsim_pages_without(granted, frame_pages(driver, first));
        else if (fill(visit, gpu, first))
            dirty = umsim_pages_or(dirty, frame_pages(driver, first));
    }
    dirty = umsim_pages_and(umsim_pages_without(dirty, block->populated),
                            umsim_pages_range(block->first_page, block->end_page));
    if (umsim_pages_any(dirty))
        visit_add_copy(visit, UMSIM_NOWHERE, gpu, bytes_of(driver, dirty), pages_count_runs(dirty));
    return granted;
}

void frames_renew(Driver *driver, UmsimBlock *block, UmsimProcessor gpu, UmsimPages pages)
{
    FOR_EACH_FRAME (first, driver, &pages) {
        UmsimFrame frame = frame_holding(driver, block, gpu, first);
        if (frame != UMSIM_NO_FRAME)
            tell(driver, gpu, frame, UMSIM_FRAME_RENEWED);
    }
}

void frames_vacate(Driver *driver, UmsimBlock *block, UmsimProcessor gpu, UmsimPages pages)
{
    FOR_EACH_FRAME (first, driver, &pages) {
        UmsimFrame frame = frame_holding(driver, block, gpu, first);
        if (frame != UMSIM_NO_FRAME && !umsim_pages_any(umsim_pages_and(
                                           block->sides[gpu].resident, frame_pages(driver, first))))
            frame_mark_empty(driver, gpu, frame);
    }
}

void frames_detach_empty(Driver *driver, UmsimBlock *block, UmsimProcessor gpu)
{
    for (unsigned page = 0; block->sides[gpu].frames && page < driver->facts.pages_per_block;
         page += driver->facts.pages_per_frame) {
        UmsimFrame frame = *slot_of(driver, block, gpu, page);
        if (frame != UMSIM_NO_FRAME && !frame_at(driver, gpu, frame)->filled)
            detach(driver, gpu, frame_at(driver, gpu, frame));
    }
}
