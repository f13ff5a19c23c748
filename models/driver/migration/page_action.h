/* What one call of umsim_act does to a VA block. */
#pragma once

#include "models/driver/migration/pager.h"

typedef struct {
    UmsimAction what;
    UmsimBlock *block;
    UmsimProcessor processor;
    UmsimPages pages;
    UmsimPages prefetched; /* those that the prefetcher asked for */
} PageAction;

/* Pages that cannot move just now are left alone: an action is a wish, and may be stale by now. */
void page_action_perform(const Pager *pager, Worker *worker, const PageAction *action);
