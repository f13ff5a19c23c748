#include "models/driver/state/ptes.h"

#include "models/driver/state/striping.h"

/* Writes PTEs for those of the pages that the processor's masks permit. */
static void write_paged(const VaSpace *space, UmsimBlock *block, UmsimProcessor processor,
                        UmsimPages pages)
{
    ProcessorState *state = &block->on[processor];
    const PageGeometry *geometry = &space->spec->geometry;
    pages = umsim_pages_and(pages, *permitted_pages(state, PERMIT_READ));
    for (unsigned i = 0; i < block->processor_count && umsim_pages_any(pages); i++) {
        UmsimProcessor home = space->proximity.order[processor][i];
        UmsimPages there = umsim_pages_and(pages, block->on[home].resident);
        pages = umsim_pages_without(pages, there);
        for (Permission permission = PERMIT_ATOMIC;
             permission != PERMIT_NONE && umsim_pages_any(there); permission--) {
            UmsimPages permitted = umsim_pages_and(there, *permitted_pages(state, permission));
            there = umsim_pages_without(there, permitted);
            if (!umsim_pages_any(permitted))
                continue;
            leaf_write(state->leaf, geometry, &permitted, pte_new(home, permission));
            striping_write_ptes(block, geometry, processor, &permitted, permission);
        }
    }
}

/* Memory that is not paged is mapped in advance. Paged memory starts with no valid PTE. */
static Pte fixed_pte(const Region *region, UmsimProcessor processor)
{
    switch (region->advice.kind) {
    case UMSIM_MEMORY_PINNED:
        return pte_new(UMSIM_CPU, PERMIT_ATOMIC);
    case UMSIM_MEMORY_EVERYWHERE:
        return pte_new(processor, PERMIT_ATOMIC);
    case UMSIM_MEMORY_DEVICE:
        return processor == UMSIM_CPU ? 0 : pte_new(region->device, PERMIT_ATOMIC);
    default:
        return 0;
    }
}

void ptes_rewrite(const VaSpace *space, UmsimBlock *block, UmsimProcessor processor,
                  UmsimPages pages)
{
    ProcessorState *state = &block->on[processor];
    if (!state->leaf)
        return;
    state->leaf->uses_ats = false;
    for (guint i = 0; i < block->regions->len; i++) {
        const Region *region = block_region(block, i);
        state->leaf->uses_ats |= region->advice.kind == UMSIM_MEMORY_SYSTEM;
        UmsimPages within =
            umsim_pages_and(pages, umsim_pages_range(region->first_page, region->end_page));
        leaf_write(state->leaf, &space->spec->geometry, &within, fixed_pte(region, processor));
    }
    write_paged(space, block, processor,
                umsim_pages_without(pages, compact_get(state->uncommitted)));
}

void ptes_add_leaf(VaSpace *space, PageTable *table, uint64_t address)
{
    UmsimBlock *block = va_space_block(space, address);
    PageLeaf *leaf = block->on[table->processor].leaf = page_table_add_leaf(table, address, block);
    leaf->sole_counts = block_sole_counts(block);
    ptes_rewrite(space, block, table->processor, all_pages(&space->spec->geometry));
}

void ptes_commit(const VaSpace *space, UmsimBlock *block, UmsimPages still_moving)
{
    UMSIM_FOR_EACH_PROCESSOR (processor, block->has_uncommitted) {
        ProcessorState *state = &block->on[processor];
        UmsimPages uncommitted = compact_get(state->uncommitted);
        if (state->leaf)
            write_paged(space, block, processor, umsim_pages_without(uncommitted, still_moving));
        compact_set(&state->uncommitted, umsim_pages_and(uncommitted, still_moving));
        if (!compact_any(state->uncommitted))
            block->has_uncommitted &= ~UMSIM_ONLY(processor);
    }
}
