/* What ObservUVM's parts share: its parameters, and what one GPU knows of one 2 MiB region. */
#pragma once

#include <umsim/policy.h>

enum { ORDER, WATCHED, BLAMES, FEEDBACK, PREFETCHES_REGIONS };
enum { SAMPLES, SAMPLES_HIT, RETIRED_LRU, RETIRED_LFU, RETIRED_CYCLIC, REGIONS_PREFETCHED };

typedef enum { ORDER_LRU, ORDER_LFU, ORDER_CYCLIC, ORDERS } Order;

/* Who asked for a region to be watched. The first three are the orders. */
typedef enum { WATCHER_FEEDBACK = ORDERS, WATCHER_STREAM } Watcher;

typedef struct Region Region;
struct Region {
    UmsimBlock *block;
    UmsimProcessor gpu;
    unsigned frames; /* it is in the orders while it has any */
    struct {
        Region *older, *newer;
    } links[ORDERS];
    unsigned frequency;

    UmsimPages sample; /* on the host and mapped there, so that a counter reports an access */
    unsigned watcher;  /* an Order or a Watcher, while there is a sample */

    uint64_t eviction; /* the GPU's count of evictions after this region's; 0 once it is back */
    Order evicted_by;
};

static inline Region *region_of(UmsimContext *context, UmsimBlock *block, UmsimProcessor gpu)
{
    Region **regions = umsim_block_state(context, block);
    if (!*regions)
        *regions = umsim_allocate(context, umsim_machine(context)->gpu_count * sizeof(Region));
    Region *region = &(*regions)[gpu - UMSIM_GPU(0)];
    region->block = block;
    region->gpu = gpu;
    return region;
}

static inline bool region_is_watched(const Region *region)
{
    return umsim_pages_any(region->sample);
}

/* Draws `count` of the 64 KiB pages that lie wholly within `pages`, but never the last one. */
static inline UmsimPages draw_sample(UmsimContext *context, UmsimPages pages, unsigned count)
{
    const UmsimMachine *machine = umsim_machine(context);
    unsigned size = machine->page_bytes < 65536 ? (unsigned)(65536 / machine->page_bytes) : 1;
    unsigned firsts[UMSIM_BLOCK_BYTES / 65536], found = 0;
    for (unsigned first = 0; first < machine->pages_per_block; first += size)
        if (!umsim_pages_any(umsim_pages_without(umsim_pages_range(first, first + size), pages)))
            firsts[found++] = first;
    UmsimPages sample = {{0}};
    for (; count && found > 1; count--) {
        unsigned *drawn = &firsts[umsim_random(context) % found];
        sample = umsim_pages_or(sample, umsim_pages_range(*drawn, *drawn + size));
        *drawn = firsts[--found];
    }
    return sample;
}
