#include "models/hardware/mmu/tlb.h"

Tlb tlb_new(uint64_t entries, uint64_t ways)
{
    ways = ways && ways < entries ? ways : entries;
    uint64_t sets = ways ? entries / ways : 1;
    return (Tlb){g_new0(uint64_t, MAX(1, sets * ways)), (uint32_t)sets, (uint32_t)ways, 0, {0}};
}

void tlb_clear(Tlb *tlb)
{
    g_free(tlb->entries);
}

static bool is_within(uint64_t entry, uint64_t first_page, uint64_t last_page, unsigned shift)
{
    return (entry >> TLB_SHIFT_BITS) - first_page <= last_page - first_page &&
           tlb_entry_shift(entry) == shift;
}

static void drop_from_set(uint64_t *set, uint32_t ways, uint64_t first_page, uint64_t last_page,
                          unsigned shift)
{
    uint32_t kept = 0;
    while (kept < ways && !is_within(set[kept], first_page, last_page, shift))
        if (!set[kept++])
            return;
    for (uint32_t way = kept; way < ways && set[way]; way++) {
        uint64_t entry = set[way];
        set[way] = 0;
        if (!is_within(entry, first_page, last_page, shift))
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

bool tlb_holds(const Tlb *tlb, uint64_t entry)
{
    const uint64_t *set = tlb_set(tlb, entry >> TLB_SHIFT_BITS);
    for (uint32_t way = 0; way < tlb->ways && set[way]; way++)
        if (set[way] == entry)
            return true;
    return false;
}

uint64_t tlb_add(Tlb *tlb, uint64_t entry)
{
    uint64_t victim = tlb_next_victim(tlb, tlb_entry_address(entry), tlb_entry_shift(entry));
    return tlb_access(tlb, tlb_entry_address(entry), tlb_entry_shift(entry)) ? 0 : victim;
}

bool tlb_take(Tlb *tlb, uint64_t entry)
{
    uint64_t page = entry >> TLB_SHIFT_BITS;
    if (!tlb_holds(tlb, entry))
        return false;
    drop_from_set(tlb_set(tlb, page), tlb->ways, page, page, tlb_entry_shift(entry));
    return true;
}
