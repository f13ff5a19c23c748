/* Entries that one GPU's last TLB keeps for another GPU, as least-TLB has it (Li et al., MICRO
 * 2021). A guest's address has a bit that no real one has, so the lender's own lookups miss it. */
#pragma once

#include "models/hardware/mmu/tlb.h"

/* The form in which a lender keeps the entry. A guest's is unchanged. */
uint64_t guest_entry(uint64_t entry);

static inline bool is_guest_entry(uint64_t entry)
{
    return entry == guest_entry(entry);
}

/* Drops the guests that overlap the range from each of the TLBs. */
void guest_entries_invalidate(const GPtrArray *lenders, uint64_t first_address,
                              uint64_t last_address);
