/* A set-associative LRU cache of translations of any size. It keeps no targets, only which
 * translations are quick; the page table stays the truth. */
#pragma once

#include "sim/engine/resource.h"

typedef struct UmsimTlb {
    uint64_t *entries; /* each set most recent first; 0 is empty */
    uint32_t sets, ways;
    uint64_t shifts_seen; /* a bit per entry size, so that invalidation looks for those only */
    Resource port;
} Tlb;

enum { TLB_SHIFT_BITS = 6 };

/* 0 ways means fully associative. */
Tlb tlb_new(uint64_t entries, uint64_t ways);
void tlb_clear(Tlb *tlb);

/* The entries that such a TLB has: those of its whole sets. */
static inline uint64_t tlb_whole_sets_entries(uint64_t entries, uint64_t ways)
{
    return ways && ways < entries ? entries / ways * ways : entries;
}

static inline uint64_t tlb_entry(uint64_t address, unsigned shift)
{
    return address >> shift << TLB_SHIFT_BITS | shift;
}

static inline uint64_t *tlb_set(const Tlb *tlb, uint64_t page)
{
    if (G_LIKELY(tlb->sets == 1))
        return tlb->entries;
    uint32_t set =
        tlb->sets & (tlb->sets - 1) ? (uint32_t)page % tlb->sets : (uint32_t)page & (tlb->sets - 1);
    return tlb->entries + (size_t)set * tlb->ways;
}

/* Says whether the 2^shift bytes around the address were cached, and caches them. */
static inline bool tlb_access(Tlb *tlb, uint64_t address, unsigned shift)
{
    uint64_t tag = tlb_entry(address, shift);
    if (tlb->entries[0] == tag)
        return true;
    uint64_t moving = tag;
    for (uint64_t *way = tlb_set(tlb, address >> shift), *end = way + tlb->ways; way != end;
         way++) {
        uint64_t next = *way;
        *way = moving;
        if (next == tag)
            return true;
        if (!next)
            break;
        moving = next;
    }
    tlb->shifts_seen |= UINT64_C(1) << shift;
    return false;
}

/* The entry that a miss would displace, or 0. */
static inline uint64_t tlb_next_victim(const Tlb *tlb, uint64_t address, unsigned shift)
{
    return tlb->ways ? tlb_set(tlb, address >> shift)[tlb->ways - 1] : 0;
}

bool tlb_holds(const Tlb *tlb, uint64_t entry);

/* Returns the entry that made room, or 0. */
uint64_t tlb_add(Tlb *tlb, uint64_t entry);

/* Removes the entry, and says whether it was there. */
bool tlb_take(Tlb *tlb, uint64_t entry);

/* Drops every entry that overlaps the range. */
void tlb_invalidate(Tlb *tlb, uint64_t first_address, uint64_t last_address);

static inline unsigned tlb_entry_shift(uint64_t entry)
{
    return entry & ((1U << TLB_SHIFT_BITS) - 1);
}

static inline uint64_t tlb_entry_address(uint64_t entry)
{
    return entry >> TLB_SHIFT_BITS << tlb_entry_shift(entry);
}
