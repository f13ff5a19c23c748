/* One processor's page table. It has a leaf of PTEs for each VA block that the processor has used.
 * The driver writes the PTEs. The hardware reads them, and sets the accessed and dirty bits. */
#pragma once

#include "models/hardware/machine_spec.h"
#include "models/hardware/ports.h"
#include "sim/engine/address_map.h"

typedef enum { PERMIT_NONE, PERMIT_READ, PERMIT_WRITE, PERMIT_ATOMIC } Permission;

/* A page-table entry has a permission in its low two bits, and the page's home above them. */
typedef uint8_t Pte;

static inline Pte pte_new(UmsimProcessor home, Permission permission)
{
    return (Pte)(home << 2 | permission);
}

static inline Permission pte_permission(Pte pte)
{
    return (Permission)(pte & 3);
}

static inline UmsimProcessor pte_home(Pte pte)
{
    return pte >> 2;
}

/* The access counters of one VA block: see access_counters.h. */
typedef struct {
    uint32_t touched_parts; /* a bit per 64 KiB */
    uint16_t counts[BIG_PAGES_PER_BLOCK];
} BlockCounters;

enum { READ_BITS, DIRTY_BITS };

typedef struct {
    Pte *ptes; /* one for each host page; null while all are `uniform` */
    Pte uniform;
    bool is_whole;             /* one 2 MiB mapping */
    bool uses_ats;             /* the host translates it, since it holds malloc memory */
    uint32_t big_pages;        /* a bit per 64 KiB that is one mapping */
    AccessCounts *sole_counts; /* of the allocation, if one covers the block */
    UmsimBlock *block;         /* opaque here; it is only passed on in events */
    UmsimPages access_bits[2]; /* indexed by whether the access writes */
    uint16_t *accesses;        /* see page_accesses.h; null until the first */
    BlockCounters counters[];  /* one if the machine counts, or none */
} PageLeaf;

enum { RECENT_LEAF_BITS = 9 };

typedef struct {
    uint64_t last_address; /* of the block */
    PageLeaf *leaf;
} RecentLeaf;

typedef struct {
    PageGeometry geometry;
    UmsimProcessor processor;
    bool has_counters;
    const DriverPort *driver;
    AddressMap leaves;          /* by block number */
    GPtrArray *access_counts;   /* owns each leaf's `accesses` */
    GHashTable *access_carries; /* by the address of one of those counts */
    RecentLeaf recent[1 << RECENT_LEAF_BITS];
} PageTable;

void page_table_init(PageTable *table, UmsimProcessor processor, const MachineSpec *spec,
                     const DriverPort *driver);
void page_table_clear(PageTable *table);

/* For the driver's `add_leaf`. The new leaf maps nothing, and the table owns it. */
PageLeaf *page_table_add_leaf(PageTable *table, uint64_t address, UmsimBlock *block);

/* Null if the processor has never used the block. */
static inline const PageLeaf *page_table_find_leaf(const PageTable *table, uint64_t address)
{
    return address_map_find(&table->leaves, address >> BLOCK_SHIFT);
}

PageLeaf *page_table_recall_leaf(PageTable *table, RecentLeaf *recent, uint64_t address);

/* The leaf for the address, which the driver is asked to add if there is none. */
ALWAYS_INLINE PageLeaf *page_table_leaf(PageTable *table, uint64_t address)
{
    uint64_t last_address = address | (UMSIM_BLOCK_BYTES - 1);
    RecentLeaf *recent =
        &table->recent[hash_quick(address >> BLOCK_SHIFT) >> (32 - RECENT_LEAF_BITS)];
    return G_LIKELY(recent->last_address == last_address)
               ? recent->leaf
               : page_table_recall_leaf(table, recent, address);
}

static inline Pte leaf_pte(const PageLeaf *leaf, const PageGeometry *geometry, uint64_t address)
{
    return leaf->ptes ? leaf->ptes[page_in_block(geometry, address)] : leaf->uniform;
}

/* The first page after this one whose PTE is another, or the end of the block. */
static inline unsigned leaf_end_of_run(const PageLeaf *leaf, const PageGeometry *geometry,
                                       unsigned page)
{
    unsigned end = leaf->ptes ? page + 1 : geometry->pages_per_block;
    while (end < geometry->pages_per_block && leaf->ptes[end] == leaf->ptes[page])
        end++;
    return end;
}

/* The size of the mapping that holds the address. */
static inline unsigned leaf_mapping_shift(const PageLeaf *leaf, const PageGeometry *geometry,
                                          uint64_t address)
{
    if (G_UNLIKELY(geometry->fixed_shift))
        return geometry->fixed_shift;
    if (leaf->is_whole)
        return BLOCK_SHIFT;
    return leaf->big_pages >> (address >> BIG_PAGE_SHIFT) % BIG_PAGES_PER_BLOCK & 1
               ? BIG_PAGE_SHIFT
               : SMALL_PAGE_SHIFT;
}

/* Sets the PTEs of `pages`, and merges or splits the larger mappings around them. */
void leaf_write(PageLeaf *leaf, const PageGeometry *geometry, const UmsimPages *pages, Pte pte);

static inline UmsimPages leaf_accessed_pages(const PageLeaf *leaf)
{
    return umsim_pages_or(leaf->access_bits[READ_BITS], leaf->access_bits[DIRTY_BITS]);
}

void leaf_clear_access_bits(PageLeaf *leaf, UmsimPages pages);
