#include "models/driver/state/va_space.h"

/* Ranges that overlap compare equal, so a lookup of one byte finds its allocation. */
static int compare_ranges(const void *a, const void *b)
{
    const UmsimAllocation *left = a, *right = b;
    if (left->address + left->bytes <= right->address)
        return -1;
    return left->address >= right->address + right->bytes;
}

void va_space_init(VaSpace *space, const MachineSpec *spec, const Topology *topology)
{
    *space = (VaSpace){.spec = spec,
                       .topology = topology,
                       .live_allocations = g_tree_new(compare_ranges),
                       .allocations = g_ptr_array_new_with_free_func(g_free),
                       .unallocated.public = {.index = UINT64_MAX,
                                              .name = "(unallocated)",
                                              .device = UMSIM_GPU(0)},
                       .blocks = g_ptr_array_new_with_free_func((GDestroyNotify)block_free),
                       .sorted_blocks = g_ptr_array_new()};
    proximity_init(&space->proximity, topology);
    address_map_init(&space->blocks_by_address);
}

void va_space_clear(VaSpace *space)
{
    g_ptr_array_unref(space->blocks);
    g_ptr_array_unref(space->sorted_blocks);
    address_map_clear(&space->blocks_by_address, NULL);
    g_tree_unref(space->live_allocations);
    g_ptr_array_unref(space->allocations);
}

void va_space_reset_stats(VaSpace *space)
{
    space->unallocated.stats = (AllocationStats){0};
    for (guint i = 0; i < space->allocations->len; i++)
        if (space->allocations->pdata[i])
            ((Allocation *)space->allocations->pdata[i])->stats = (AllocationStats){0};
}

Allocation *va_space_add_allocation(VaSpace *space, const UmsimAllocation *declared)
{
    Allocation *allocation = g_new0(Allocation, 1);
    allocation->public = *declared;
    if (declared->index >= space->allocations->len)
        g_ptr_array_set_size(space->allocations, (int)declared->index + 1);
    space->allocations->pdata[declared->index] = allocation;
    g_tree_insert(space->live_allocations, allocation, allocation);
    return allocation;
}

void va_space_remove_allocation(VaSpace *space, const UmsimAllocation *allocation)
{
    g_tree_remove(space->live_allocations, allocation);
}

const UmsimAllocation *va_space_allocation_at(const VaSpace *space, uint64_t address)
{
    return g_tree_lookup(space->live_allocations,
                         &(UmsimAllocation){.address = address, .bytes = 1});
}

const UmsimAllocation *va_space_allocation_from(const VaSpace *space, uint64_t address)
{
    GTreeNode *node = g_tree_lower_bound(space->live_allocations,
                                         &(UmsimAllocation){.address = address, .bytes = 1});
    return node ? g_tree_node_value(node) : NULL;
}

PageSpan block_page_span(const VaSpace *space, const UmsimBlock *block, AddressRange range)
{
    const PageGeometry *geometry = &space->spec->geometry;
    uint64_t block_end = block->address + UMSIM_BLOCK_BYTES;
    uint64_t start = CLAMP(range.address, block->address, block_end) - block->address;
    uint64_t stop = CLAMP(range.address + range.bytes, block->address, block_end) - block->address;
    return (PageSpan){(unsigned)(start >> geometry->page_shift),
                      (unsigned)((stop + geometry->page_bytes - 1) >> geometry->page_shift)};
}

Region va_space_fresh_region(const VaSpace *space, const UmsimAllocation *allocation)
{
    UmsimMemoryKind kind = allocation->kind;
    UmsimProcessors accessed_by = kind == UMSIM_MEMORY_SYSTEM ? space->spec->processors : 0;
    return (Region){0,
                    space->spec->geometry.pages_per_block,
                    {kind, UMSIM_NOWHERE, accessed_by, false},
                    kind == UMSIM_MEMORY_DEVICE ? allocation->device : UMSIM_NOWHERE,
                    ((const Allocation *)allocation)->is_hmm};
}

static void replace_region(Region *region, const void *user)
{
    region->advice = ((const Region *)user)->advice;
    region->device = ((const Region *)user)->device;
    region->is_hmm = ((const Region *)user)->is_hmm;
}

void va_space_refresh_regions(const VaSpace *space, UmsimBlock *block, PageSpan span,
                              const UmsimAllocation *allocation)
{
    Region fresh = va_space_fresh_region(space, allocation);
    block_change_regions(block, span.first, span.end, replace_region, &fresh);
}

AccessCounts *block_sole_counts(const UmsimBlock *block)
{
    Allocation *only = block->allocations->len == 1 ? block->allocations->pdata[0] : NULL;
    bool covers = only && only->public.address <= block->address &&
                  only->public.address + only->public.bytes >= block->address + UMSIM_BLOCK_BYTES;
    return covers ? &only->stats.accesses : NULL;
}

/* Above 1 MiB, cudaMallocManaged rounds the last block up to 64 KiB times a power of two, as the
 * profiles of Ganguly et al. (ISCA 2019) show. */
static AddressRange reserved_range(const UmsimAllocation *allocation)
{
    AddressRange range = allocation_range(allocation);
    uint64_t tail = (range.address + range.bytes) % UMSIM_BLOCK_BYTES, rounded = 64 * KIB;
    if (allocation->kind != UMSIM_MEMORY_MANAGED || ((const Allocation *)allocation)->is_hmm ||
        range.bytes <= MIB || !tail)
        return range;
    while (rounded < tail)
        rounded *= 2;
    range.bytes += rounded - tail;
    return range;
}

/* Allocations that share a block were carved from one pooled range, which the driver sees whole. */
void va_space_update_extent(const VaSpace *space, UmsimBlock *block)
{
    PageSpan span = {0, block->allocations->len ? space->spec->geometry.pages_per_block : 0};
    if (block->allocations->len == 1)
        span = block_page_span(space, block, reserved_range(block->allocations->pdata[0]));
    block->first_page = span.first;
    block->end_page = span.end;
    va_space_admit_unallocated(space, block, block->populated);
    for (UmsimProcessor processor = 0; processor < block->processor_count; processor++)
        if (block->on[processor].leaf)
            block->on[processor].leaf->sole_counts = block_sole_counts(block);
}

void va_space_admit_unallocated(const VaSpace *space, UmsimBlock *block, UmsimPages touched)
{
    if (umsim_pages_any(umsim_pages_without(touched, block_allocated_pages(block)))) {
        block->first_page = 0;
        block->end_page = space->spec->geometry.pages_per_block;
    }
}

static UmsimBlock *add_block(VaSpace *space, uint64_t address)
{
    UmsimBlock *block = block_new(address, space->blocks->len, space->spec->gpu_count + 1,
                                  va_space_fresh_region(space, &space->unallocated.public));
    address_map_insert(&space->blocks_by_address, address >> BLOCK_SHIFT, block);
    g_ptr_array_add(space->blocks, block);
    UmsimAllocation first_byte = {.address = address, .bytes = 1};
    for (GTreeNode *node = g_tree_lower_bound(space->live_allocations, &first_byte); node;
         node = g_tree_node_next(node)) {
        UmsimAllocation *allocation = g_tree_node_value(node);
        if (allocation->address >= address + UMSIM_BLOCK_BYTES)
            break;
        va_space_refresh_regions(
            space, block, block_page_span(space, block, allocation_range(allocation)), allocation);
        g_ptr_array_add(block->allocations, allocation);
    }
    va_space_update_extent(space, block);
    return block;
}

UmsimBlock *va_space_block(VaSpace *space, uint64_t address)
{
    UmsimBlock *block = address_map_find(&space->blocks_by_address, address >> BLOCK_SHIFT);
    return block ? block : add_block(space, address & ~(UMSIM_BLOCK_BYTES - 1));
}

/* A huge range is not walked if few blocks exist. */
GPtrArray *va_space_existing_blocks(const VaSpace *space, AddressRange range)
{
    GPtrArray *found = g_ptr_array_new();
    uint64_t first = range.address >> BLOCK_SHIFT,
             last = (range.address + range.bytes - 1) >> BLOCK_SHIFT;
    bool probes = last - first < space->blocks->len;
    for (uint64_t i = 0; i < (probes ? last - first + 1 : space->blocks->len); i++) {
        UmsimBlock *block = probes ? address_map_find(&space->blocks_by_address, first + i)
                                   : space->blocks->pdata[i];
        if (block && (block->address >> BLOCK_SHIFT) - first <= last - first)
            g_ptr_array_add(found, block);
    }
    return found;
}

const GPtrArray *va_space_sorted_blocks(VaSpace *space)
{
    const GPtrArray *all = space->blocks;
    GPtrArray *sorted = space->sorted_blocks;
    while (sorted->len < all->len) {
        UmsimBlock *block = all->pdata[sorted->len];
        guint low = 0;
        for (guint high = sorted->len; low < high;) {
            guint middle = (low + high) / 2;
            if (((UmsimBlock *)sorted->pdata[middle])->address < block->address)
                low = middle + 1;
            else
                high = middle;
        }
        g_ptr_array_insert(sorted, (int)low, block);
    }
    return sorted;
}

Allocation *va_space_owner(VaSpace *space, const UmsimBlock *block, uint64_t address,
                           uint64_t bytes)
{
    guint position = block_allocation_position(block, address);
    Allocation *next =
        position < block->allocations->len ? block->allocations->pdata[position] : NULL;
    return next && next->public.address < address + bytes ? next : &space->unallocated;
}

Allocation *va_space_page_owner(VaSpace *space, const UmsimBlock *block, unsigned page)
{
    uint64_t page_bytes = space->spec->geometry.page_bytes;
    return va_space_owner(space, block, block->address + page * page_bytes, page_bytes);
}

Allocation *va_space_take_share(VaSpace *space, const UmsimBlock *block, UmsimPages *pages,
                                UmsimPages *share)
{
    unsigned page = umsim_pages_next(pages, 0);
    Allocation *owner = va_space_page_owner(space, block, page);
    /* The padding after an allocation is its own. */
    if (owner == &space->unallocated && block->allocations->len == 1) {
        PageSpan reserved =
            block_page_span(space, block, reserved_range(block->allocations->pdata[0]));
        owner =
            page >= reserved.first && page < reserved.end ? block->allocations->pdata[0] : owner;
    }
    unsigned end = block_page_span(space, block, allocation_range(&owner->public)).end;
    *share = umsim_pages_and(*pages, umsim_pages_range(page, MAX(end, page + 1)));
    *pages = umsim_pages_without(*pages, *share);
    return owner;
}
