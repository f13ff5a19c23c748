#include "models/hardware/mmu/guest_entries.h"

#include "traces/ops.h"

#define GUEST_BIT ADDRESS_LIMIT

uint64_t guest_entry(uint64_t entry)
{
    return tlb_entry(tlb_entry_address(entry) | GUEST_BIT, tlb_entry_shift(entry));
}

void guest_entries_invalidate(const GPtrArray *lenders, uint64_t first_address,
                              uint64_t last_address)
{
    for (guint i = 0; i < lenders->len; i++)
        tlb_invalidate(lenders->pdata[i], first_address | GUEST_BIT, last_address | GUEST_BIT);
}
