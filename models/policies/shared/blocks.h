/* Questions about a block that policies ask when they place whole blocks. */
#pragma once

#include <umsim/policy.h>

/* The part of the block that is allocated under the fault's advice. */
static inline UmsimPages fault_region(const UmsimFault *fault)
{
    return umsim_pages_range(fault->first_page, fault->end_page);
}

/* Pages that are in more than one memory. */
UmsimPages pages_with_copies(UmsimContext *context, const UmsimBlock *block);

/* Pages of which some GPU but this one has a copy. */
UmsimPages pages_on_peers(UmsimContext *context, const UmsimBlock *block, UmsimProcessor gpu);

/* Where the GPU can keep the block without an eviction: itself, a fast peer, or UMSIM_NOWHERE. */
UmsimProcessor room_for_block(UmsimContext *context, const UmsimBlock *block, UmsimProcessor gpu);

/* Whether the memories of all GPUs together hold this much. */
bool fits_on_gpus(UmsimContext *context, uint64_t bytes);
