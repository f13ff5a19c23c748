/* The time that a GPU takes to translate an address: TLBs, and then a page-table walk. */
#pragma once

#include "models/hardware/mmu/gmmu.h"
#include "models/hardware/mmu/page_table.h"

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

/* Returns when a lookup has missed every TLB, and its walks have found the address unmapped. A
 * fault that is served singly makes those walks later, through the next two functions. */
uint64_t translate_to_fault(Gmmu *mmu, const SmTlbs *tlbs, uint64_t address, uint64_t ready_ps);
uint64_t translation_fail_on_gpu(Gmmu *mmu, unsigned sm, uint64_t address, uint64_t ready_ps);
uint64_t translation_fail_at_host(Gmmu *mmu, unsigned sm, uint64_t address, uint64_t ready_ps);

/* Puts the address's translation into the SM's last TLB, if it is mapped. */
void translation_fill(Gmmu *mmu, const PageTable *table, unsigned sm, uint64_t address);

/* The same, by a walk that starts now. Returns false if there is nothing to fetch, or no room. */
bool translation_prefetch(Gmmu *mmu, const PageTable *table, unsigned sm, uint64_t address);

/* Returns when one of the GPU's own walkers has walked down to a small page's PTE. */
uint64_t translation_walk(Gmmu *mmu, uint64_t address, uint64_t ready_ps);
