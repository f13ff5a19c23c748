/* Holds guarantee progress. A page that was brought for a fault is held until the accesses that
 * wait for it have been replayed. Until then it is not evicted, and no other processor takes it. */
#pragma once

#include "models/base/processors.h"
#include "models/driver/state/va_block.h"

/* The holds of the whole machine. */
typedef struct {
    GQueue lists[MOST_PROCESSORS]; /* the HoldLists that are not empty */
    unsigned holders;              /* their number */
    uint64_t releases;             /* so far; each may make a frame evictable */
} Holds;

/* What one thread holds for one processor. */
typedef struct {
    GArray *holds;
    GList link; /* in Holds */
} HoldList;

HoldList hold_list_new(void);
void hold_list_clear(HoldList *list);

static inline bool hold_list_is_empty(const HoldList *list)
{
    return !list->holds->len;
}

void holds_add(Holds *holds, HoldList *list, UmsimProcessor processor, UmsimBlock *block,
               UmsimPages pages);

/* Lets go of all that is in the list, which must not be empty. */
void holds_release(Holds *holds, HoldList *list, UmsimProcessor processor);

/* The pages that are held for any processor but this one, which may be UMSIM_NOWHERE. */
UmsimPages block_held_by_others(const UmsimBlock *block, UmsimProcessor processor);
