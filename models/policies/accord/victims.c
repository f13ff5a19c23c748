#include "victims.h"

enum { MOST_FAILED_PROBES = 3, LEAST_WINDOW = 2, MEMORY_FOR_EACH_WINDOW = 4 };

void victims_note_eviction(Victims *victims, BlockAsVictim *block, uint64_t now_ps)
{
    block->evicted_ps = now_ps;
    if (!block->is_streamed && !victims->unmissed_ps)
        victims->unmissed_ps = now_ps;
}

uint64_t victims_note_use(Victims *victims, BlockAsVictim *block, uint64_t now_ps)
{
    if (!block->evicted_ps)
        return 0;
    uint64_t absence_ps = now_ps - block->evicted_ps;
    if (!block->is_streamed) {
        victims->absence_ps = absence_ps;
        victims->unmissed_ps = 0;
    }
    *block = (BlockAsVictim){0};
    return absence_ps ? absence_ps : 1;
}

/* A swap pays if the newcomer repays it sooner than victims come back; or if a victim has stayed
 * away for a whole turn of the newcomer's loop, and so is no part of it. */
static bool swap_pays(const Victims *victims, SwapRequest request)
{
    const BlockEstimate *block = request.block;
    uint64_t away_ps = victims->unmissed_ps ? request.now_ps - victims->unmissed_ps : 0;
    if (block->period_ps && away_ps > victims->absence_ps &&
        (double)away_ps > (double)block->period_ps + 1000 * request.price_ns)
        return true;
    if (request.is_streamed || block->rent_ns < request.price_ns)
        return false;
    /* The victim must pay rent or be fetched again, so half of the gain is counted on. */
    double payback_ps =
        (double)(request.now_ps - block->rent_since_ps) * 2 * request.price_ns / block->rent_ns;
    return payback_ps < (double)away_ps || payback_ps < (double)victims->absence_ps;
}

/* Only a victim can show that the program has moved on, so a few swaps are made all the same: one
 * when a new allocation is reused, and then at growing intervals. */
SwapVerdict victims_judge_swap(Victims *victims, SwapRequest request)
{
    bool pays = swap_pays(victims, request);
    bool is_reused = request.block->period_ps || request.block->rent_ns >= request.price_ns;
    unsigned failures = victims->has_newcomers ? 1 : victims->failed_probes;
    victims->refused_rent_ns += request.is_streamed ? request.price_ns : request.rent_ns;
    bool is_probe_due =
        is_reused && !victims->unmissed_ps &&
        victims->refused_rent_ns >= request.price_ns * (double)(request.probe_rent << 2 * failures);
    if (!pays && !is_probe_due)
        return SWAP_REFUSED;
    victims->refused_rent_ns = 0;
    victims->has_newcomers = false;
    victims->failed_probes = pays ? 1 : failures + (failures < MOST_FAILED_PROBES);
    return pays ? SWAP_PAYS : SWAP_AS_PROBE;
}

unsigned victims_window_blocks(UmsimContext *context, UmsimProcessor gpu)
{
    const UmsimMachine *machine = umsim_machine(context);
    uint64_t blocks = umsim_frame_capacity(context, gpu) * machine->pages_per_frame /
                      machine->pages_per_block / MEMORY_FOR_EACH_WINDOW;
    return blocks < LEAST_WINDOW     ? LEAST_WINDOW
           : blocks < LARGEST_WINDOW ? (unsigned)blocks
                                     : LARGEST_WINDOW;
}

bool victims_pass_through_window(Victims *victims, UmsimContext *context, UmsimEviction *eviction)
{
    Window *window = &victims->windows[eviction->gpu];
    UmsimFrame frame = UMSIM_NO_FRAME;
    if (window->count >= victims_window_blocks(context, eviction->gpu)) {
        UmsimBlock *oldest = window->blocks[window->first];
        window->first = (window->first + 1) % LARGEST_WINDOW;
        window->count--;
        UmsimPages pages = umsim_resident(oldest, eviction->gpu);
        if (umsim_pages_any(pages) && oldest != eviction->block)
            frame = umsim_frame_of(context, oldest, eviction->gpu, umsim_pages_next(&pages, 0));
        if (frame != UMSIM_NO_FRAME && umsim_frame_is_evictable(context, eviction->gpu, frame)) {
            eviction->victim = frame;
            eviction->also = pages;
        } else {
            frame = UMSIM_NO_FRAME;
        }
    }
    window->blocks[(window->first + window->count++) % LARGEST_WINDOW] = eviction->block;
    return frame != UMSIM_NO_FRAME;
}
