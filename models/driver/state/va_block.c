#include "models/driver/state/va_block.h"

UmsimBlock *block_new(uint64_t address, uint32_t number, unsigned processors, Region whole)
{
    UmsimBlock *block = g_malloc0(sizeof *block + processors * sizeof(ProcessorState));
    block->address = address;
    block->number = number;
    block->processor_count = processors;
    block->allocations = g_ptr_array_new();
    block->regions = g_array_new(FALSE, FALSE, sizeof(Region));
    g_array_append_val(block->regions, whole);
    return block;
}

void block_free(UmsimBlock *block)
{
    for (ProcessorState *state = block->on; state < block->on + block->processor_count; state++) {
        g_free(state->frames);
        compact_clear(&state->uncommitted);
        compact_clear(&state->held);
        compact_clear(&state->was_accessed);
    }
    compact_clear(&block->placed);
    compact_clear(&block->striped);
    compact_clear(&block->mirrored);
    compact_clear(&block->clean);
    g_ptr_array_unref(block->allocations);
    g_array_unref(block->regions);
    g_free(block);
}

const Region *block_region_at(const UmsimBlock *block, unsigned page)
{
    const Region *region = block_region(block, 0);
    while (region->end_page <= page)
        region++;
    return region;
}

UmsimPages block_paged_pages(const UmsimBlock *block, const Region *region)
{
    if (!kind_is_paged(region->advice.kind))
        return (UmsimPages){0};
    return umsim_pages_range(MAX(region->first_page, block->first_page),
                             MIN(region->end_page, block->end_page));
}

static void append_region(GArray *regions, Region region)
{
    if (region.first_page >= region.end_page)
        return;
    Region *last = regions->len ? &g_array_index(regions, Region, regions->len - 1) : NULL;
    if (last && last->device == region.device && last->is_hmm == region.is_hmm &&
        last->advice.kind == region.advice.kind &&
        last->advice.preferred == region.advice.preferred &&
        last->advice.accessed_by == region.advice.accessed_by &&
        last->advice.read_mostly == region.advice.read_mostly)
        last->end_page = region.end_page;
    else
        g_array_append_val(regions, region);
}

void block_change_regions(UmsimBlock *block, unsigned first_page, unsigned end_page,
                          void (*change)(Region *region, const void *user), const void *user)
{
    g_autoptr(GArray) old = block->regions;
    block->regions = g_array_new(FALSE, FALSE, sizeof(Region));
    for (guint i = 0; i < old->len; i++) {
        Region before = g_array_index(old, Region, i), within = before, after = before;
        before.end_page = MIN(before.end_page, first_page);
        within.first_page = MAX(within.first_page, first_page);
        within.end_page = MIN(within.end_page, end_page);
        after.first_page = MAX(after.first_page, end_page);
        change(&within, user);
        append_region(block->regions, before);
        append_region(block->regions, within);
        append_region(block->regions, after);
    }
}

guint block_allocation_position(const UmsimBlock *block, uint64_t address)
{
    guint low = 0, high = block->allocations->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        const UmsimAllocation *allocation = block->allocations->pdata[middle];
        if (allocation->address + allocation->bytes <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void block_note_taken(UmsimBlock *block, UmsimProcessor taker, UmsimPages pages)
{
    if (taker == UMSIM_CPU)
        compact_remove(&block->placed, pages);
    else
        compact_add(&block->placed, pages);
}

UmsimProcessors block_copies(const UmsimBlock *block, unsigned page)
{
    UmsimProcessors copies = 0;
    for (UmsimProcessor holder = 0; holder < block->processor_count; holder++)
        copies |= (UmsimProcessors)umsim_pages_has(&block->on[holder].resident, page) << holder;
    return copies;
}

UmsimPages block_resident_elsewhere(const UmsimBlock *block, UmsimProcessor processor)
{
    UmsimPages pages = {0};
    for (UmsimProcessor other = 0; other < block->processor_count; other++)
        if (other != processor)
            pages = umsim_pages_or(pages, block->on[other].resident);
    return pages;
}

UmsimPages block_accessed_pages(const UmsimBlock *block)
{
    UmsimPages pages = {0};
    for (UmsimProcessor processor = 0; processor < block->processor_count; processor++)
        if (block->on[processor].leaf)
            pages = umsim_pages_or(pages, leaf_accessed_pages(block->on[processor].leaf));
    return pages;
}

UmsimPages block_dirty_pages(const UmsimBlock *block)
{
    UmsimPages pages = {0};
    for (UmsimProcessor processor = 0; processor < block->processor_count; processor++)
        if (block->on[processor].leaf)
            pages = umsim_pages_or(pages, block->on[processor].leaf->access_bits[DIRTY_BITS]);
    return pages;
}

void block_clear_access_bits(UmsimBlock *block, UmsimPages pages)
{
    for (UmsimProcessor processor = 0; processor < block->processor_count; processor++)
        if (block->on[processor].leaf)
            leaf_clear_access_bits(block->on[processor].leaf, pages);
}

UmsimPages block_system_pages(const UmsimBlock *block)
{
    UmsimPages pages = {0};
    for (guint i = 0; i < block->regions->len; i++) {
        const Region *region = block_region(block, i);
        if (region->advice.kind == UMSIM_MEMORY_SYSTEM)
            pages = umsim_pages_or(pages, umsim_pages_range(region->first_page, region->end_page));
    }
    return pages;
}
