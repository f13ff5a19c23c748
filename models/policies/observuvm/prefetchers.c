#include "models/policies/observuvm/prefetchers.h"

enum {
    USEFUL_PERCENT = 80,
    PREFETCHES_PER_SAMPLE = 4,
    STREAMING_STREAK = 2,
    MOST_REGIONS_AHEAD = 4,
};

static bool is_streamed(UmsimContext *context, const UmsimFault *fault)
{
    const Stream *stream = umsim_allocation_state(context, fault->allocation);
    return umsim_parameter(context, PREFETCHES_REGIONS) && stream->streak >= STREAMING_STREAK;
}

static UmsimPages pages_on_gpus(UmsimContext *context, const UmsimBlock *block)
{
    UmsimPages pages = {{0}};
    UMSIM_FOR_EACH_PROCESSOR (gpu, umsim_machine(context)->gpus)
        pages = umsim_pages_or(pages, umsim_resident(block, gpu));
    return pages;
}

static void leave_on_host(UmsimContext *context, Region *region, UmsimPages sample, Watcher watcher)
{
    region->sample = sample;
    region->watcher = watcher;
    umsim_act(context, UMSIM_MAP, region->block, sample, region->gpu);
    umsim_count(context, SAMPLES, umsim_pages_any(sample));
}

void feedback_hear(UmsimContext *context, Feedback *feedback, bool was_accessed)
{
    feedback->accessed += was_accessed;
    if (++feedback->verdicts > umsim_parameter(context, FEEDBACK))
        feedback->is_aggressive = feedback->accessed * 100 > feedback->verdicts * USEFUL_PERCENT;
}

void feedback_prefetch(UmsimContext *context, Feedback *feedback, Region *region, UmsimFault *fault)
{
    UmsimPages absent = umsim_pages_without(umsim_pages_range(fault->first_page, fault->end_page),
                                            pages_on_gpus(context, fault->block));
    if (feedback->is_aggressive || is_streamed(context, fault))
        fault->prefetch = umsim_pages_or(fault->prefetch, absent);
    UmsimPages speculative =
        umsim_pages_without(umsim_pages_and(fault->prefetch, absent), fault->pages);
    if (umsim_parameter(context, FEEDBACK) && !region_is_watched(region) &&
        umsim_pages_any(speculative) && ++feedback->prefetches >= PREFETCHES_PER_SAMPLE) {
        leave_on_host(context, region, draw_sample(context, speculative, 1), WATCHER_FEEDBACK);
        feedback->prefetches *= !region_is_watched(region);
    }
}

void stream_note_fault(UmsimContext *context, const UmsimFault *fault)
{
    Stream *stream = umsim_allocation_state(context, fault->allocation);
    uint64_t distance = fault->block_address - stream->block_address;
    if (distance == UMSIM_BLOCK_BYTES)
        stream->streak++;
    else if (distance > (uint64_t)MOST_REGIONS_AHEAD * UMSIM_BLOCK_BYTES)
        stream->streak = 0;
    stream->block_address = fault->block_address;
}

void stream_prefetch(UmsimContext *context, const UmsimFault *fault)
{
    const UmsimAllocation *allocation = fault->allocation;
    for (uint64_t ahead = 1; is_streamed(context, fault) && ahead <= MOST_REGIONS_AHEAD; ahead++) {
        uint64_t address = fault->block_address + ahead * UMSIM_BLOCK_BYTES;
        if (address >= allocation->address + allocation->bytes)
            return;
        UmsimBlock *block = umsim_block_at(context, address);
        Region *region = region_of(context, block, fault->requester);
        if (region_is_watched(region) || umsim_pages_any(pages_on_gpus(context, block)))
            continue;
        UmsimPages pages =
            umsim_pages_within(context, block, allocation->address, allocation->bytes);
        UmsimPages trigger = draw_sample(context, pages, 1);
        umsim_act(context, UMSIM_MOVE, block, umsim_pages_without(pages, trigger), region->gpu);
        leave_on_host(context, region, trigger, WATCHER_STREAM);
        umsim_count(context, REGIONS_PREFETCHED, 1);
        return;
    }
}
