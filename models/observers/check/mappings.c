#include "models/observers/check/mappings.h"

#include "models/driver/state/mirroring.h"
#include "models/hardware/mmu/guest_entries.h"
#include "models/observers/check/violation.h"

#include <string.h>

static uint64_t first_address(const Machine *machine, const UmsimBlock *block, UmsimPages pages)
{
    return block->address + umsim_pages_next(&pages, 0) * machine->spec.geometry.page_bytes;
}

bool block_has_copy(const UmsimBlock *block, unsigned page, UmsimProcessor home)
{
    if (umsim_pages_has(&block->on[home].resident, page))
        return true;
    const Region *region = block_region_at(block, page);
    return region->advice.kind == UMSIM_MEMORY_EVERYWHERE || home == region->device ||
           (region->advice.kind == UMSIM_MEMORY_PINNED && home == UMSIM_CPU);
}

static void check_ptes(const Machine *machine, const UmsimBlock *block, UmsimProcessor processor,
                       Permission permission, UmsimProcessor home, UmsimPages pages)
{
    if (home >= block->processor_count) {
        violated(machine->queue, "0x%" PRIx64 " is mapped as striped, but is not",
                 first_address(machine, block, pages));
        return;
    }
    UmsimPages absent = umsim_pages_without(pages, block->on[home].resident);
    UMSIM_FOR_EACH_PAGE (page, &absent)
        if (!block_has_copy(block, page, home))
            violated(machine->queue,
                     "processor %u maps 0x%" PRIx64 " on processor %u, which has no copy",
                     processor, block->address + page * machine->spec.geometry.page_bytes, home);
    UmsimPages shared = umsim_pages_and(pages, mirroring_read_only_at(block, home));
    if (permission >= PERMIT_WRITE && umsim_pages_any(shared))
        violated(machine->queue, "processor %u may write 0x%" PRIx64 ", which has several copies",
                 processor, first_address(machine, block, shared));
}

/* Fills in the pages that have each value of PTE, and returns the values that occur as a mask. */
static UmsimPages group_by_pte(const PageLeaf *leaf, unsigned count, UmsimPages *by_pte)
{
    enum { STRIDE = 8 };
    UmsimPages seen = {0};
    for (unsigned page = 0, alike; page < count; page += alike) {
        Pte pte = leaf->ptes ? leaf->ptes[page] : leaf->uniform;
        uint64_t repeated = pte * UINT64_C(0x0101010101010101);
        alike = page % STRIDE == 0 && count >= STRIDE &&
                        (!leaf->ptes || !memcmp(&leaf->ptes[page], &repeated, STRIDE))
                    ? STRIDE
                    : 1;
        if (!umsim_pages_has(&seen, pte))
            by_pte[pte] = (UmsimPages){0};
        umsim_pages_add(&seen, pte);
        by_pte[pte].words[page / 64] |= ((UINT64_C(1) << alike) - 1) << page % 64;
    }
    return seen;
}

/* This runs after every change to a block, so pages with equal PTEs are checked together. */
static void check_leaf(const Machine *machine, const UmsimBlock *block, UmsimProcessor processor)
{
    const PageLeaf *leaf = block->on[processor].leaf;
    UmsimPages by_pte[UINT8_MAX + 1];
    UmsimPages seen = group_by_pte(leaf, machine->spec.geometry.pages_per_block, by_pte);
    UMSIM_FOR_EACH_PAGE (value, &seen) {
        Pte pte = (Pte)value;
        if (leaf->is_whole && leaf->uniform != pte)
            violated(machine->queue, "the 2 MiB mapping of 0x%" PRIx64 " disagrees with its pages",
                     block->address);
        UmsimPages pages = by_pte[pte];
        UMSIM_FOR_EACH_PROCESSOR (gpu, pte_home(pte) == UMSIM_STRIPED ? machine->spec.gpus : 0) {
            UmsimPages own = umsim_pages_and(umsim_pages_and(pages, compact_get(block->striped)),
                                             block->on[gpu].resident);
            check_ptes(machine, block, processor, pte_permission(pte), gpu, own);
            pages = umsim_pages_without(pages, own);
        }
        if (pte && umsim_pages_any(pages))
            check_ptes(machine, block, processor, pte_permission(pte), pte_home(pte), pages);
    }
}

void check_block_mappings(const Machine *machine, const UmsimBlock *block)
{
    UmsimPages lost =
        umsim_pages_without(block->populated, block_resident_elsewhere(block, UMSIM_NOWHERE));
    if (umsim_pages_any(lost))
        violated(machine->queue, "0x%" PRIx64 " has lost its last copy",
                 first_address(machine, block, lost));
    UMSIM_FOR_EACH_PROCESSOR (processor, machine->spec.processors)
        if (block->on[processor].leaf)
            check_leaf(machine, block, processor);
}

/* With one GPU page size, an entry may also cover pages that were never mapped. */
static bool entry_is_backed(const PageTable *table, uint64_t entry)
{
    const PageGeometry *geometry = &table->geometry;
    uint64_t first = tlb_entry_address(entry), bytes = UINT64_C(1) << tlb_entry_shift(entry);
    const PageLeaf *leaf = page_table_find_leaf(table, first);
    if (!leaf || leaf->is_whole)
        return leaf != NULL;
    bool any = false, all = true;
    for (uint64_t address = first; address < first + bytes; address += geometry->page_bytes) {
        any |= leaf_pte(leaf, geometry, address) != 0;
        all &= leaf_pte(leaf, geometry, address) != 0;
    }
    return geometry->fixed_shift ? any : all;
}

static void check_tlb(const Machine *machine, const Gpu *gpu, const Tlb *tlb)
{
    for (const uint64_t *entry = tlb->entries; entry < tlb->entries + (size_t)tlb->sets * tlb->ways;
         entry++)
        if (*entry && !is_guest_entry(*entry) && !entry_is_backed(&gpu->page_table, *entry))
            violated(machine->queue, "a TLB of gpu%u holds 0x%" PRIx64 ", which is not mapped",
                     gpu_number(gpu->id), tlb_entry_address(*entry));
}

void check_tlbs(const Machine *machine)
{
    UMSIM_FOR_EACH_PROCESSOR (id, machine->spec.gpus) {
        const Gmmu *mmu = &machine->gpus[id].mmu;
        for (int level = 0; level < TLB_LEVELS; level++)
            for (unsigned i = 0; !mmu->extra_shift[level] && i < mmu->tlb_counts[level]; i++)
                check_tlb(machine, &machine->gpus[id], &mmu->tlbs[level][i]);
    }
}
