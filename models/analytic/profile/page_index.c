#include "models/analytic/profile/page_index.h"

void page_index_init(PageIndex *index, AllocationPattern *stand_in)
{
    *index = (PageIndex){.live = g_tree_new(address_ranges_compare),
                         .stand_in = {.range = {0, UINT64_MAX}, .pattern = stand_in}};
    address_map_init(&index->leaves);
    address_map_init(&index->blocks);
}

static void live_allocation_clear(LiveAllocation *allocation)
{
    while (allocation->parts) {
        LeafPart *part = allocation->parts;
        allocation->parts = part->next_in_allocation;
        g_free(part);
    }
    if (allocation->blocks.slots)
        address_map_clear(&allocation->blocks, g_free);
    if (allocation->kernels_by_name)
        g_hash_table_unref(allocation->kernels_by_name);
    g_free(allocation->trends);
}

static gboolean free_live_allocation(void *key, void *value G_GNUC_UNUSED, void *user G_GNUC_UNUSED)
{
    live_allocation_clear(key);
    g_free(key);
    return FALSE;
}

void page_index_clear(PageIndex *index)
{
    g_tree_foreach(index->live, free_live_allocation, NULL);
    g_tree_unref(index->live);
    live_allocation_clear(&index->stand_in);
    address_map_clear(&index->leaves, g_free);
    address_map_clear(&index->blocks, g_free);
}

void page_index_allocate(PageIndex *index, AllocationPattern *pattern)
{
    LiveAllocation *allocation = g_new(LiveAllocation, 1);
    *allocation = (LiveAllocation){.range = pattern->range, .pattern = pattern};
    g_tree_insert(index->live, allocation, allocation);
}

static void unlink_part(IndexedLeaf *leaf, const LeafPart *part)
{
    LeafPart **link = &leaf->parts;
    while (*link != part)
        link = &(*link)->next_in_leaf;
    *link = part->next_in_leaf;
}

static bool page_is_touched(const IndexedLeaf *leaf, uint32_t page)
{
    for (const LeafPart *part = leaf->parts; part; part = part->next_in_leaf)
        if (part->pages[page].marks)
            return true;
    return false;
}

void page_index_free(PageIndex *index, uint64_t address,
                     void (*forget)(void *user, Granule granule, uint32_t id), void *user)
{
    LiveAllocation *allocation = g_tree_lookup(index->live, &(AddressRange){address, 1});
    g_tree_remove(index->live, allocation);
    for (const LeafPart *part = allocation->parts; part; part = part->next_in_allocation) {
        IndexedLeaf *leaf =
            address_map_find(&index->leaves, part->range.address >> granule_shift(GRANULE_LEAF));
        unlink_part(leaf, part);
        for (uint32_t page = 0; page < PAGES_PER_LEAF; page++)
            if (!page_is_touched(leaf, page))
                forget(user, GRANULE_PAGE, leaf->id * PAGES_PER_LEAF + page);
        if (!leaf->parts)
            forget(user, GRANULE_LEAF, leaf->id);
        if (!--part->block_part->block->parts)
            forget(user, GRANULE_BLOCK, part->block_part->block->id);
    }
    free_live_allocation(allocation, NULL, NULL);
}

static AddressRange part_of_granule(AddressRange range, uint64_t address, Granule granule)
{
    uint64_t bytes = UINT64_C(1) << granule_shift(granule), start = address & ~(bytes - 1);
    uint64_t first = MAX(start, range.address);
    return (AddressRange){first, MIN(start + bytes, range.address + range.bytes) - first};
}

static BlockPart *block_part_at(PageIndex *index, LiveAllocation *allocation, uint64_t address)
{
    uint64_t number = address >> granule_shift(GRANULE_BLOCK);
    if (!allocation->blocks.slots)
        address_map_init(&allocation->blocks);
    BlockPart *part = address_map_find(&allocation->blocks, number);
    if (part)
        return part;
    IndexedBlock *block = address_map_find(&index->blocks, number);
    if (!block) {
        block = g_new(IndexedBlock, 1);
        *block = (IndexedBlock){.id = index->blocks.count};
        address_map_insert(&index->blocks, number, block);
    }
    part = g_new(BlockPart, 1);
    *part = (BlockPart){block, 0,
                        (uint32_t)part_of_granule(allocation->range, address, GRANULE_BLOCK).bytes};
    address_map_insert(&allocation->blocks, number, part);
    allocation->pattern->blocks++;
    return part;
}

LeafPart *page_index_part_of(const PageIndex *index, const LiveAllocation *allocation,
                             uint64_t leaf_number)
{
    const IndexedLeaf *leaf = address_map_find(&index->leaves, leaf_number);
    LeafPart *part = leaf ? leaf->parts : NULL;
    while (part && part->allocation != allocation)
        part = part->next_in_leaf;
    return part;
}

static LeafPart *new_part(PageIndex *index, LiveAllocation *allocation, uint64_t address,
                          uint32_t leaf_id)
{
    LeafPart *part = g_new0(LeafPart, 1);
    part->range = part_of_granule(allocation->range, address, GRANULE_LEAF);
    /* An empty range never matches, so an allocation made later is still found. */
    if (allocation == &index->stand_in)
        part->range.bytes = 0;
    part->allocation = allocation;
    part->block_part = block_part_at(index, allocation, address);
    part->block_part->block->parts++;
    part->leaf_id = leaf_id;
    part->next_in_allocation = allocation->parts;
    return allocation->parts = part;
}

LeafPart *page_index_find_slowly(PageIndex *index, uint64_t address, uint64_t slack_bytes)
{
    uint64_t number = address >> granule_shift(GRANULE_LEAF);
    IndexedLeaf *leaf = address_map_find(&index->leaves, number);
    if (!leaf) {
        leaf = g_new(IndexedLeaf, 1);
        *leaf = (IndexedLeaf){.id = index->leaves.count};
        address_map_insert(&index->leaves, number, leaf);
    }
    LeafPart *part = leaf->parts;
    while (part && address - part->range.address >= part->range.bytes)
        part = part->next_in_leaf;
    if (!part) {
        LiveAllocation *owner = g_tree_lookup(index->live, &(AddressRange){address, 1});
        if (!owner)
            owner = g_tree_lookup(index->live,
                                  &(AddressRange){address, slack_bytes - address % slack_bytes});
        owner = owner ? owner : &index->stand_in;
        part = page_index_part_of(index, owner, number);
        if (!part) {
            part = new_part(index, owner, address, leaf->id);
            part->next_in_leaf = leaf->parts;
            return leaf->parts = part;
        }
    }
    unlink_part(leaf, part);
    part->next_in_leaf = leaf->parts;
    return leaf->parts = part;
}
