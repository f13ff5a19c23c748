/* Which processors have used which pages. The driver clears a page's accessed and dirty bits when
 * it moves, so this remembers what they said. From that follow the accuracy of prefetching, the
 * sharing of pages, each GPU's footprint, and the bytes that had to move. */
#pragma once

#include "models/driver/observer.h"
#include "models/driver/state/va_space.h"
#include "models/hardware/gpu.h"

typedef struct PageUse PageUse;

PageUse *page_use_new(const VaSpace *space);
void page_use_free(PageUse *use);

DriverObserver page_use_observer(PageUse *use);

/* Leaves what has happened so far out of the prefetches and the compulsory bytes. */
void page_use_restart(PageUse *use);

typedef struct {
    uint64_t bytes, used_bytes;
} PrefetchUse;

/* Prefetched pages that have not been used by now count as unused for good. */
PrefetchUse page_use_settle_prefetches(PageUse *use);

/* The fewest bytes that paging must move to make every access local: each page once for every
 * processor after the first that touches it. It follows from the trace and the CTA schedule. */
uint64_t page_use_compulsory_bytes(const PageUse *use);

/* What the GPU has touched at any time, in whole frames. */
uint64_t page_use_footprint_bytes(const PageUse *use, UmsimProcessor gpu);

/* Counts of the pages that GPUs touched. */
typedef struct {
    uint64_t private_pages, read_shared_pages, write_shared_pages;
    uint64_t pages_by_gpus[MOST_PROCESSORS], accesses_by_gpus[MOST_PROCESSORS]; /* [0] is for one */
} Sharing;

Sharing page_use_sharing(const PageUse *use, const Gpu *gpus);

/* As it stands: a prefetched page is not counted as used until it leaves. */
PrefetchUse page_use_prefetches(const PageUse *use);
