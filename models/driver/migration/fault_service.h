/* Fault service: how one processor's faults on one VA block become copies and mappings.
 *
 * GPU faults, CPU faults and notifications of access counters all come here, as a Demand.
 *
 * 1. Pages that are mapped well enough already need nothing. An earlier batch has served them, and
 *    their fault was raised before its mappings arrived.
 * 2. The rest are taken region by region, since advice differs between regions, and are rounded out
 *    to whole GPU pages. The policies say which are throttled, where each of the others is to live,
 *    and which are duplicated.
 * 3. The pages are grouped by destination. Those that another processor holds are left out, to be
 *    tried again. If there is only one group, the prefetcher may add to it.
 * 4. The group gets room, which may evict (room.h). Stale mappings are removed and the copies are
 *    queued (residency.h). Pages that find no room and never will are left or put where the
 *    requester can map them remotely.
 * 5. The requester gets its mappings (mapping.h), and so do the processors that policies or advice
 *    name. They reach the page tables when the copies are complete (transfer.h).
 * 6. The worker holds the faulted pages, so that nobody takes them before the accesses that wait
 * for them have been replayed (holds.h). */
#pragma once

#include "models/driver/migration/pager.h"

/* What one processor wants of one block. */
typedef struct {
    UmsimBlock *block;
    UmsimPages pages, writes, atomics;
    UmsimOrigin origin;
} Demand;

static inline void demand_add(Demand *demand, unsigned page, unsigned needed)
{
    umsim_pages_add(&demand->pages, page);
    if (needed >= PERMIT_WRITE)
        umsim_pages_add(&demand->writes, page);
    if (needed == PERMIT_ATOMIC)
        umsim_pages_add(&demand->atomics, page);
}

typedef struct {
    UmsimPages throttled;
    uint64_t retry_ps;
    bool blocked;           /* some pages must wait until another worker lets go of what it holds */
    UmsimPages counted;     /* a faulted page for each fault that was served */
    uint64_t copied_bytes;  /* prefetches and evictions included */
    uint64_t copy_stage_ps; /* the part of the work that a copy thread could do */
} ServiceOutcome;

/* The requester is the worker's processor. The cause is a fault or an access counter. */
ServiceOutcome service_demand(const Pager *pager, Worker *worker, const Demand *demand,
                              UmsimCause cause);
