/* The time that a GPU takes to translate an address: TLBs, and then a page-table walk. */
#pragma once

#include "models/hardware/mmu/gmmu.h"

uint64_t translate_after_miss(Gmmu *mmu, const SmTlbs *tlbs, uint64_t address, unsigned shift,
                              uint64_t ready_ps, bool only_queues);

/* Returns when the translation of a mapping of 2^shift bytes is known. With `only_queues`, the
 * latencies are left out, and only the waits for a port or a walker take time. */
ALWAYS_INLINE uint64_t translate(Gmmu *mmu, const SmTlbs *tlbs, uint64_t address, unsigned shift,
                                 uint64_t ready_ps, bool only_queues)
{
    ready_ps += only_queues ? 0 : mmu->first_latency_ps;
    if (G_LIKELY(tlb_access(tlbs->levels[0], address, shift + mmu->extra_shift[0])))
        return ready_ps;
    return translate_after_miss(mmu, tlbs, address, shift, ready_ps, only_queues);
}

/* Returns when a lookup has missed every TLB, and its walk has found the address unmapped. */
uint64_t translate_to_fault(Gmmu *mmu, const SmTlbs *tlbs, uint64_t address, uint64_t ready_ps);

/* Returns when one of the GPU's own walkers has walked down to a small page's PTE. */
uint64_t translation_walk(Gmmu *mmu, uint64_t address, uint64_t ready_ps);
