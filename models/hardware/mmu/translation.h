/* The time that a GPU takes to translate an address: TLBs, then a page-table walk. */
#pragma once

#include "models/hardware/machine.h"

/* With `latency_is_paid`, only waiting for a walker takes time. */
uint64_t translate_after_miss(Sm *sm, uint64_t address, unsigned shift, uint64_t ready_ps,
                              bool latency_is_paid);

/* When the translation of a mapping of 2^shift bytes is known. */
ALWAYS_INLINE uint64_t translate(const Machine *machine, Sm *sm, uint64_t address, unsigned shift,
                                 uint64_t ready_ps, bool latency_is_paid)
{
    ready_ps += latency_is_paid ? 0 : machine->config.tlb.levels[0].latency_ps;
    if (G_LIKELY(tlb_access(sm->tlbs[0], address, shift + machine->tlb_extra_shift[0])))
        return ready_ps;
    return translate_after_miss(sm, address, shift, ready_ps, latency_is_paid);
}

/* When a lookup that misses every TLB has found that the address is not mapped. */
uint64_t translate_in_vain(Sm *sm, uint64_t address, uint64_t ready_ps);

/* A walk down to a small page's entry, by one of the GPU's own walkers. */
uint64_t translation_walk(Gpu *gpu, uint64_t address, uint64_t ready_ps);

static inline int translation_last_level(const Machine *machine)
{
    int level = TLB_LEVELS - 1;
    while (level && !machine->config.tlb.levels[level].entries)
        level--;
    return level;
}

/* Drops what the GPU's TLBs hold of these pages. */
void translation_shoot_down(Gpu *gpu, uint64_t block_address, const UmsimPages *pages);

/* For a replay that retries faults which are still on their way. Their walks at the host would
 * otherwise stay queued for nobody, and delay later faults. */
void translation_cancel_host_walks(Machine *machine, uint64_t time_ps);
