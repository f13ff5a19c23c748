/* Who may access which pages. A mapping always points to the closest copy, and a page with several
 * copies is read-only everywhere, unless it is mirrored. */
#pragma once

#include "models/driver/migration/block_op.h"

typedef struct {
    UmsimPages pages;
    /* Faults demand these permissions. The other pages get the most that costs nobody anything. */
    UmsimPages writes, atomics;
    UmsimPages read_only;
} Grant;

/* Pages that are unpopulated or out of the processor's reach are passed over. */
void mapping_grant(BlockOp *op, UmsimProcessor processor, const Grant *grant);

/* Takes away `lost` and everything stronger, at once. Returns the pages that had it. */
UmsimPages mapping_revoke(BlockOp *op, UmsimProcessor processor, UmsimPages pages, Permission lost);

/* Maps the pages for every processor whose accessed-by advice asks for it. */
void mapping_follow_advice(BlockOp *op, UmsimPages pages);

/* Pages on which some other processor may use atomics without a native link to their home. */
UmsimPages mapping_foreign_atomics(const VaSpace *space, UmsimBlock *block,
                                   UmsimProcessor processor);
