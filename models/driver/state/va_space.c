#include "models/driver/state/va_space.h"

#include "models/driver/migration/frames.h"
#include "models/driver/migration/mapping.h"
#include "models/driver/migration/residency.h"
#include "models/hardware/mmu/translation.h"

static int compare_ranges(const void *a, const void *b)
{
    const UmsimAllocation *left = a, *right = b;
    if (left->address + left->bytes <= right->address)
        return -1;
    return left->address >= right->address + right->bytes;
}

void address_space_init(Driver *driver)
{
    driver->live_allocations = g_tree_new(compare_ranges);
    driver->allocations = g_ptr_array_new_with_free_func(g_free);
    driver->blocks = g_ptr_array_new();
    driver->blocks_by_address = g_ptr_array_new();
    driver->unallocated.public =
        (UmsimAllocation){.index = UINT64_MAX, .name = "(unallocated)", .device = UMSIM_GPU(0)};
    address_map_init(&driver->blocks_by_number);
}

void address_space_clear(Driver *driver)
{
    for (guint i = 0; i < driver->blocks->len; i++) {
        block_free_transfers(driver->blocks->pdata[i]);
        block_free(driver->blocks->pdata[i]);
    }
    g_ptr_array_unref(driver->blocks);
    g_ptr_array_unref(driver->blocks_by_address);
    address_map_clear(&driver->blocks_by_number, NULL);
    g_tree_unref(driver->live_allocations);
    g_ptr_array_unref(driver->allocations);
}

static void decide_kind(Driver *driver, UmsimAllocation *allocation)
{
    UmsimContext *policy = driver->policies.roles[ROLE_PLACEMENT];
    if (policy && policy->policy.allocate) {
        policy->policy.allocate(policy, allocation);
        if (allocation->kind > UMSIM_MEMORY_EVERYWHERE ||
            allocation->device - UMSIM_GPU(0) >= driver->facts.gpu_count) {
            umsim_fail(policy, "chose memory kind %u on processor %u, which does not exist",
                       allocation->kind, allocation->device);
            allocation->kind = UMSIM_MEMORY_MANAGED;
        }
    }
    if (driver->rehearsed)
        allocation->kind = UMSIM_MEMORY_EVERYWHERE;
    /* Without a coherent link, Linux pages malloc memory just as the driver pages managed memory.
     */
    if (allocation->kind == UMSIM_MEMORY_SYSTEM && !can_reach(driver, UMSIM_CPU, UMSIM_GPU(0)))
        allocation->kind = UMSIM_MEMORY_MANAGED;
}

void address_space_add_stand_in(Driver *driver)
{
    decide_kind(driver, &driver->unallocated.public);
}

void block_page_span(const Driver *driver, const UmsimBlock *block, AddressRange range,
                     unsigned *first, unsigned *end)
{
    uint64_t start = CLAMP(range.address, block->address, block->address + UMSIM_BLOCK_BYTES);
    uint64_t stop =
        CLAMP(range.address + range.bytes, block->address, block->address + UMSIM_BLOCK_BYTES);
    *first = (unsigned)((start - block->address) / driver->facts.page_bytes);
    *end = (unsigned)divide_up(stop - block->address, driver->facts.page_bytes);
}

static AddressRange range_of(const UmsimAllocation *allocation)
{
    return (AddressRange){allocation->address, allocation->bytes};
}

static Region fresh_region(const Driver *driver, const UmsimAllocation *allocation)
{
    UmsimProcessors accessed_by = allocation->kind == UMSIM_MEMORY_SYSTEM ? driver->everyone : 0;
    return (Region){0,
                    driver->facts.pages_per_block,
                    {allocation->kind, UMSIM_NOWHERE, accessed_by, false},
                    allocation->kind == UMSIM_MEMORY_DEVICE ? allocation->device : UMSIM_NOWHERE};
}

static void replace_region(Region *region, const void *user)
{
    region->advice = ((const Region *)user)->advice;
    region->device = ((const Region *)user)->device;
}

/* Accesses are counted without a search where one allocation covers the block. */
static AccessTally *sole_tally(const UmsimBlock *block)
{
    Allocation *only = block->allocations->len == 1 ? block->allocations->pdata[0] : NULL;
    bool covers = only && only->public.address <= block->address &&
                  only->public.address + only->public.bytes >= block->address + UMSIM_BLOCK_BYTES;
    return covers ? &only->stats.tally : NULL;
}

/* Allocations that share a block were carved from one pooled range, which the driver sees whole. */
static void update_extent(const Driver *driver, UmsimBlock *block)
{
    unsigned first = 0, end = block->allocations->len ? driver->facts.pages_per_block : 0;
    if (block->allocations->len == 1)
        block_page_span(driver, block, range_of(block->allocations->pdata[0]), &first, &end);
    block->first_page = first;
    block->end_page = end;
    address_space_admit_strays(driver, block, block->populated);
    for (unsigned i = 0; i < block->side_count; i++)
        if (block->sides[i].leaf)
            block->sides[i].leaf->tally = sole_tally(block);
}

void address_space_admit_strays(const Driver *driver, UmsimBlock *block, UmsimPages touched)
{
    if (umsim_pages_any(
            umsim_pages_without(touched, umsim_pages_range(block->first_page, block->end_page)))) {
        block->first_page = 0;
        block->end_page = driver->facts.pages_per_block;
    }
}

UmsimBlock *address_space_block(Driver *driver, uint64_t address)
{
    UmsimBlock *block = address_map_find(&driver->blocks_by_number, address >> BLOCK_SHIFT);
    if (block)
        return block;
    block = block_new(address & ~(UMSIM_BLOCK_BYTES - 1), driver->facts.gpu_count + 1,
                      fresh_region(driver, &driver->unallocated.public));
    address_map_insert(&driver->blocks_by_number, address >> BLOCK_SHIFT, block);
    g_ptr_array_add(driver->blocks, block);
    UmsimAllocation first_byte = {.address = block->address, .bytes = 1};
    for (GTreeNode *node = g_tree_lower_bound(driver->live_allocations, &first_byte); node;
         node = g_tree_node_next(node)) {
        UmsimAllocation *allocation = g_tree_node_value(node);
        if (allocation->address >= block->address + UMSIM_BLOCK_BYTES)
            break;
        unsigned first = 0, end = 0;
        block_page_span(driver, block, range_of(allocation), &first, &end);
        Region fresh = fresh_region(driver, allocation);
        block_change_regions(block, first, end, replace_region, &fresh);
        g_ptr_array_add(block->allocations, allocation);
    }
    update_extent(driver, block);
    return block;
}

PageLeaf *address_space_first_use(void *data, UmsimProcessor processor, uint64_t address)
{
    Driver *driver = data;
    UmsimBlock *block = address_space_block(driver, address);
    PageLeaf *leaf = block->sides[processor].leaf =
        machine_add_leaf(driver->machine, processor, address);
    leaf->block = block;
    leaf->tally = sole_tally(block);
    mapping_rewrite(driver, block, processor, umsim_pages_range(0, driver->facts.pages_per_block));
    return leaf;
}

Allocation *address_space_owner(Driver *driver, const UmsimBlock *block, uint64_t address,
                                uint64_t bytes)
{
    guint position = block_allocation_position(block, address);
    Allocation *next =
        position < block->allocations->len ? block->allocations->pdata[position] : NULL;
    return next && next->public.address < address + bytes ? next : &driver->unallocated;
}

/* Captures round addresses down to a sector, which may start before its allocation. */
TallySpan address_space_tally_at(void *data, const PageLeaf *leaf, uint64_t address)
{
    Allocation *owner =
        address_space_owner(data, leaf->block, address, SECTOR_BYTES - address % SECTOR_BYTES);
    return (TallySpan){owner->public.address, owner->public.bytes, &owner->stats.tally};
}

Allocation *address_space_take_share(Driver *driver, const UmsimBlock *block, UmsimPages *pages,
                                     UmsimPages *share)
{
    unsigned page = umsim_pages_next(pages, 0), first = 0, end = 0;
    Allocation *owner = address_space_owner(
        driver, block, block->address + page * driver->facts.page_bytes, driver->facts.page_bytes);
    block_page_span(driver, block, range_of(&owner->public), &first, &end);
    *share = umsim_pages_and(*pages, umsim_pages_range(page, MAX(end, page + 1)));
    *pages = umsim_pages_without(*pages, *share);
    return owner;
}

/* The blocks in the range that exist. A huge range with few of them is not walked. */
static GPtrArray *existing_blocks(const Driver *driver, AddressRange range)
{
    GPtrArray *found = g_ptr_array_new();
    uint64_t first = range.address >> BLOCK_SHIFT,
             last = (range.address + range.bytes - 1) >> BLOCK_SHIFT;
    bool probes = last - first < driver->blocks->len;
    for (uint64_t i = 0; i < (probes ? last - first + 1 : driver->blocks->len); i++) {
        UmsimBlock *block = probes ? address_map_find(&driver->blocks_by_number, first + i)
                                   : driver->blocks->pdata[i];
        if (block && (block->address >> BLOCK_SHIFT) - first <= last - first)
            g_ptr_array_add(found, block);
    }
    return found;
}

/* Empties the pages, and makes them memory of the kind that the allocation is. */
static void reset_pages(Worker *worker, UmsimBlock *block, unsigned first, unsigned end,
                        const UmsimAllocation *allocation)
{
    Driver *driver = worker->driver;
    UmsimPages pages = umsim_pages_range(first, end);
    bool was_fixed = false;
    for (guint i = 0; i < block->regions->len; i++)
        was_fixed |= !kind_is_paged(block_region(block, i)->advice.kind);
    Visit visit = visit_begin(worker, block);
    residency_discard(&visit, pages);
    Region fresh = fresh_region(driver, allocation);
    block_change_regions(block, first, end, replace_region, &fresh);
    UMSIM_FOR_EACH_PROCESSOR (processor, driver->everyone) {
        mapping_rewrite(driver, block, processor, pages);
        if (was_fixed && processor != UMSIM_CPU && block->sides[processor].leaf)
            translation_shoot_down(&driver->machine->gpus[processor], block->address, &pages);
    }
    visit_end(&visit);
}

static void add_to_block(Worker *worker, UmsimBlock *block, Allocation *allocation)
{
    const UmsimAllocation *declared = &allocation->public;
    unsigned first = 0, end = 0;
    block_page_span(worker->driver, block, range_of(declared), &first, &end);
    g_ptr_array_insert(block->allocations, (int)block_allocation_position(block, declared->address),
                       allocation);
    Region fresh = fresh_region(worker->driver, declared);
    for (unsigned page = first, stop; page < end; page = stop) {
        const Region *region = block_region_at(block, page);
        stop = MIN(end, region->end_page);
        if (region->advice.kind != fresh.advice.kind || region->device != fresh.device)
            reset_pages(worker, block, page, stop, declared);
    }
    update_extent(worker->driver, block);
}

static bool reserve_device_memory(Worker *worker, const UmsimAllocation *allocation, GError **error)
{
    Driver *driver = worker->driver;
    GpuMemory *memory = &driver->memories[allocation->device];
    memory->device_bytes += allocation->bytes;
    eviction_make_room(worker, allocation->device, address_space_block(driver, allocation->address),
                       0);
    if (memory->device_bytes <= memory->capacity * driver->machine->config.gpu.frame_bytes &&
        memory->filled <= frames_capacity(driver, allocation->device))
        return true;
    return fail_input(
        error,
        "gpu%u has no room for this device memory; raise gpu.memory, or let it be paged "
        "with trace.device_memory=managed",
        allocation->device - UMSIM_GPU(0));
}

bool address_space_allocate(Worker *worker, const UmsimAllocation *declared, GError **error)
{
    Driver *driver = worker->driver;
    Allocation *allocation = g_new0(Allocation, 1);
    allocation->public = *declared;
    /* The programs of a mix allocate in turn, which leaves gaps for a while. */
    if (declared->index >= driver->allocations->len)
        g_ptr_array_set_size(driver->allocations, (int)declared->index + 1);
    driver->allocations->pdata[declared->index] = allocation;
    decide_kind(driver, &allocation->public);
    g_autoptr(GPtrArray) blocks = existing_blocks(driver, range_of(declared));
    g_tree_insert(driver->live_allocations, allocation, allocation);
    for (guint i = 0; i < blocks->len; i++)
        add_to_block(worker, blocks->pdata[i], allocation);
    return allocation->public.kind != UMSIM_MEMORY_DEVICE ||
           reserve_device_memory(worker, &allocation->public, error);
}

static void remove_from_block(Worker *worker, UmsimBlock *block, const UmsimAllocation *allocation)
{
    Driver *driver = worker->driver;
    uint64_t page_bytes = driver->facts.page_bytes;
    g_ptr_array_remove_index(block->allocations,
                             block_allocation_position(block, allocation->address));
    unsigned first = 0, end = driver->facts.pages_per_block;
    if (block->allocations->len) {
        /* A page shared with a neighbour stays. */
        block_page_span(driver, block, range_of(allocation), &first, &end);
        first += address_space_owner(driver, block, block->address + first * page_bytes,
                                     page_bytes) != &driver->unallocated;
        end -= address_space_owner(driver, block, block->address + (end - 1) * page_bytes,
                                   page_bytes) != &driver->unallocated;
    }
    if (first < end)
        reset_pages(worker, block, first, end, &driver->unallocated.public);
    update_extent(driver, block);
}

void address_space_free(Worker *worker, uint64_t address)
{
    Driver *driver = worker->driver;
    const UmsimAllocation *allocation =
        g_tree_lookup(driver->live_allocations, &(UmsimAllocation){.address = address, .bytes = 1});
    POLICIES_TELL(&driver->policies, on_free, allocation);
    g_tree_remove(driver->live_allocations, allocation);
    machine_forget_tallies(driver->machine);
    g_autoptr(GPtrArray) blocks = existing_blocks(driver, range_of(allocation));
    for (guint i = 0; i < blocks->len; i++)
        remove_from_block(worker, blocks->pdata[i], allocation);
    if (allocation->kind == UMSIM_MEMORY_DEVICE)
        driver->memories[allocation->device].device_bytes -= allocation->bytes;
}
