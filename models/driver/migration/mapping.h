/* Who may access which pages, and the page tables that follow from it. A mapping always targets the
 * closest copy, and a page with several copies is read-only everywhere, unless it is mirrored. */
#pragma once

#include "models/driver/driver.h"

typedef struct {
    UmsimPages pages;
    UmsimPages writes,
        atomics; /* what faults demand; the rest get the most that costs nobody anything */
    UmsimPages read_only;
} Grant;

/* Pages that are unpopulated or out of the processor's reach are passed over. */
void mapping_grant(Visit *visit, UmsimProcessor processor, const Grant *grant);

/* Takes away `lost` and everything stronger, at once. Returns the pages that had it. */
UmsimPages mapping_revoke(Visit *visit, UmsimProcessor processor, UmsimPages pages,
                          Permission lost);

/* With tlb.invalidation_walks, a GPU that maps none of the moving pages looks for them too. */
void mapping_broadcast_invalidation(Visit *visit, UmsimProcessor gpu, UmsimPages pages);

/* Maps the pages for every processor whose advice asks for it. */
void mapping_follow_advice(Visit *visit, UmsimPages pages);

/* Pages on which some other processor may use atomics without a native link to their home. */
UmsimPages mapping_foreign_atomics(const Driver *driver, UmsimBlock *block,
                                   UmsimProcessor processor);

/* Writes granted mappings to the page tables, except those to pages that are still moving. */
void mapping_commit(const Driver *driver, UmsimBlock *block, UmsimPages still_moving);

/* Writes these pages' entries anew from the masks and regions. */
void mapping_rewrite(const Driver *driver, UmsimBlock *block, UmsimProcessor processor,
                     UmsimPages pages);
