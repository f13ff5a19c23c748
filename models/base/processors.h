/* Processors and sets of them, beyond what the policy interface offers. */
#pragma once

#include "traces/trace.h"

#include <umsim/policy/pages.h>

enum { MOST_PROCESSORS = TRACE_MOST_GPUS + 1 };

/* The number by which users know the GPU. */
static inline unsigned gpu_number(UmsimProcessor gpu)
{
    return gpu - UMSIM_GPU(0);
}

/* The processor that a trace item's `place` names. */
static inline UmsimProcessor processor_at(int place)
{
    return place == PLACE_CPU ? UMSIM_CPU : UMSIM_GPU(place);
}

static inline unsigned processors_count(UmsimProcessors set)
{
    return (unsigned)__builtin_popcountll(set);
}

/* Any number may be asked about, since policies pass their own. */
static inline bool processors_has(UmsimProcessors set, UmsimProcessor processor)
{
    return processor < UMSIM_NOWHERE && set & UMSIM_ONLY(processor);
}

/* Adds the processor to the set, and says whether it was new there. */
static inline bool processors_add(UmsimProcessors *set, UmsimProcessor processor)
{
    bool is_new = !(*set & UMSIM_ONLY(processor));
    *set |= UMSIM_ONLY(processor);
    return is_new;
}
