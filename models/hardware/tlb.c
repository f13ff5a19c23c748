#include "models/hardware/tlb.h"

Tlb tlb_new(uint64_t entries, uint64_t ways)
{
    ways = ways && ways < entries ? ways : entries;
    uint64_t sets = ways ? entries / ways : 1;
    return (Tlb){g_new0(uint64_t, MAX(1, sets * ways)), (uint32_t)sets, (uint32_t)ways, 0};
}

static void drop_from_set(uint64_t *set, uint32_t ways, uint64_t first_page, uint64_t last_page,
                          unsigned shift)
{
    uint32_t kept = 0;
    for (uint32_t way = 0; way < ways && set[way]; way++) {
        uint64_t entry = set[way];
        set[way] = 0;
        if (tlb_entry_shift(entry) != shift ||
            (entry >> TLB_SHIFT_BITS) - first_page > last_page - first_page)
            set[kept++] = entry;
    }
}

void tlb_invalidate(Tlb *tlb, uint64_t first_address, uint64_t last_address)
{
    FOR_EACH_BIT (shift, tlb->shifts_seen) {
        uint64_t first_page = first_address >> shift, last_page = last_address >> shift;
        for (uint64_t page = first_page; page <= last_page && page - first_page < tlb->sets; page++)
            drop_from_set(tlb_set(tlb, page), tlb->ways, first_page, last_page, (unsigned)shift);
    }
}
