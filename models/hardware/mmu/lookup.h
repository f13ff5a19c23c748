/* One translation on its way through the TLBs and walkers, as a translation policy sees it. */
#pragma once

#include "models/hardware/mmu/tlb.h"
#include "models/hardware/ports.h"

typedef struct {
    UmsimTranslation event;
    const SteeringPort *steering;
    uint64_t *walks; /* the GPU's count, which includes the walks that the host makes for it */
} Lookup;

/* Offers the lookup to the policy at one stage. Its earliest answer so far stays in the event.
 * Returns true if that answer is final, so that the usual way is not tried. */
static inline bool lookup_ask_policy(Lookup *lookup, UmsimTranslationStage stage, unsigned shift,
                                     uint64_t ready_ps)
{
    if (G_LIKELY(!lookup->steering->translate))
        return false;
    UmsimTranslation *event = &lookup->event;
    uint64_t answered_ps = event->answered_ps;
    event->stage = stage;
    event->entry = tlb_entry(event->address, shift);
    event->entry_bytes = UINT64_C(1) << shift;
    event->ready_ps = ready_ps;
    event->is_final = false;
    lookup->steering->translate(lookup->steering->policies, event);
    event->answered_ps = MIN(answered_ps, MAX(event->answered_ps, ready_ps));
    return event->is_final && event->answered_ps != UMSIM_NEVER;
}
