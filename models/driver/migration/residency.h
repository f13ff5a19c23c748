/* Moving, duplicating and dropping the copies of pages. */
#pragma once

#include "models/driver/driver.h"

typedef struct {
    UmsimProcessor to;
    UmsimPages pages;
    UmsimPages speculative; /* prefetched: they get frames last, and are copied separately */
    UmsimPages duplicate;   /* other copies of these stay, and become read-only */
    UmsimCause cause;
    UmsimPages mirror; /* of the duplicates: GPUs' copies stay writable, and the host's goes */
    UmsimPages striped;
} Move;

/* Unmaps what would go stale, finds frames, and queues the copies; it maps nothing. Returns the
 * pages now resident, which are fewer than asked if the GPU has no room. */
UmsimPages residency_move(Visit *visit, const Move *move);

/* Counts pages whose content has just come to the processor unasked. */
void residency_note_prefetched(Driver *driver, UmsimBlock *block, UmsimProcessor processor,
                               UmsimPages pages);

/* Forgets the pages' content and mappings. */
void residency_discard(Visit *visit, UmsimPages pages);

/* Queues one leg of a copy and counts it; for memory that is not paged too. */
void residency_copy_leg(Visit *visit, UmsimProcessor from, UmsimProcessor to, UmsimPages pages,
                        uint64_t commands);

/* Counts which of the pages that were prefetched to the processor have been used. */
void residency_judge_prefetches(Driver *driver, UmsimBlock *block, UmsimProcessor processor,
                                UmsimPages pages);

/* The pages that the processor has accessed at any time. */
UmsimPages residency_ever_used(const BlockSide *side);
UmsimPages residency_used_since_allocated(const BlockSide *side);
