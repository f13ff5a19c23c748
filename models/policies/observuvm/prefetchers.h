/* Feedback-driven prefetch within a region, and region-grain prefetch along a stream. */
#pragma once

#include "models/policies/observuvm/region.h"

/* One GPU's feedback on the pages that it has prefetched. */
typedef struct {
    uint64_t prefetches, verdicts, accessed;
    bool is_aggressive;
} Feedback;

/* An allocation's faults. */
typedef struct {
    uint64_t block_address; /* of the latest */
    unsigned streak;        /* of blocks, each the neighbour of the one before */
} Stream;

/* A prefetched sample has been accessed, or evicted untouched. */
void feedback_hear(UmsimContext *context, Feedback *feedback, bool was_accessed);

/* Widens the tree's choice where that has paid, and now and then holds a sample of it back. */
void feedback_prefetch(UmsimContext *context, Feedback *feedback, Region *region,
                       UmsimFault *fault);

void stream_note_fault(UmsimContext *context, const UmsimFault *fault);

/* If the allocation is streamed, fetches the next region that has not been, less a trigger. */
void stream_prefetch(UmsimContext *context, const UmsimFault *fault);
