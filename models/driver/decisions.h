/* All that the driver asks of policies, or tells them. The policy runtime fills this in, and makes
 * sure that a decision can be carried out. If one cannot, it fails the replay. */
#pragma once

#include <umsim/policy.h>

/* What a call of the policies costs the driver thread that made it. */
typedef struct {
    uint64_t time_ps;
    bool awaits_actions; /* the thread must wait for the actions that policies have queued */
} Toll;

typedef struct {
    void *policies;
    bool can_evict;

    Toll (*choose_memory_kind)(void *policies, UmsimAllocation *allocation);
    /* Passes the fault through `throttle`, `migrate`, `place` and `replicate`. It leaves no `pages`
     * if there is nothing to do. */
    Toll (*choose_destinations)(void *policies, UmsimFault *fault);
    /* Asks `replicate` alone, for an explicit prefetch. */
    Toll (*choose_duplicates)(void *policies, UmsimFault *fault);
    Toll (*choose_prefetch)(void *policies, UmsimFault *fault);
    /* It leaves an evictable victim, or UMSIM_NO_FRAME. */
    Toll (*choose_victim)(void *policies, UmsimEviction *eviction);
    Toll (*price_invalidation)(void *policies, UmsimInvalidation *invalidation);
    Toll (*size_copy)(void *policies, UmsimCopy *copy);

    Toll (*on_frame)(void *policies, const UmsimFrameEvent *event);
    Toll (*on_move)(void *policies, const UmsimMove *move);
    Toll (*on_revocation)(void *policies, const UmsimRevocation *revocation);
    Toll (*on_free)(void *policies, const UmsimAllocation *allocation);
    Toll (*on_batch)(void *policies, const UmsimBatch *batch);
} Decisions;
