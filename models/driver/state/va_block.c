#include "models/driver/state/va_block.h"

UmsimBlock *block_new(uint64_t address, unsigned processors, Region whole)
{
    UmsimBlock *block = g_malloc0(sizeof *block + processors * sizeof(BlockSide));
    block->address = address;
    block->side_count = processors;
    block->allocations = g_ptr_array_new();
    block->regions = g_array_new(FALSE, FALSE, sizeof(Region));
    g_array_append_val(block->regions, whole);
    return block;
}

void block_free(UmsimBlock *block)
{
    for (BlockSide *side = block->sides; side < block->sides + block->side_count; side++) {
        g_free(side->frames);
        compact_clear(&side->uncommitted);
        compact_clear(&side->held);
        compact_clear(&side->once_used);
        compact_clear(&side->used_before_free);
    }
    compact_clear(&block->placed);
    compact_clear(&block->striped);
    compact_clear(&block->mirrored);
    compact_clear(&block->once_written);
    compact_clear(&block->clean);
    g_ptr_array_unref(block->allocations);
    g_array_unref(block->regions);
    g_free(block->versions);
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
    if (last && last->device == region.device && last->advice.kind == region.advice.kind &&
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

UmsimPages block_resident_elsewhere(const UmsimBlock *block, UmsimProcessor processor)
{
    UmsimPages pages = {0};
    for (UmsimProcessor other = 0; other < block->side_count; other++)
        if (other != processor)
            pages = umsim_pages_or(pages, block->sides[other].resident);
    return pages;
}

UmsimPages block_held_by_others(const UmsimBlock *block, UmsimProcessor processor)
{
    UmsimPages pages = {0};
    UMSIM_FOR_EACH_PROCESSOR (holder, block->holders & ~UMSIM_ONLY(processor))
        pages = umsim_pages_or(pages, compact_get(block->sides[holder].held));
    return pages;
}

unsigned pages_count_runs(UmsimPages pages)
{
    unsigned runs = 0;
    for (unsigned first = 0, end = 0; pages_next_run(&pages, &first, &end); first = end)
        runs++;
    return runs;
}
