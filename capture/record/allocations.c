#include "capture/record/allocations.h"

void recorded_allocation_free(void *data)
{
    RecordedAllocation *allocation = data;
    g_strfreev(allocation->frames);
    g_free(allocation->nvtx_ranges);
    g_free(allocation->given_name);
    g_free(allocation);
}

RecordedAllocation *allocation_at(const Recording *recording, uint64_t address)
{
    return g_tree_lookup(recording->live, &(AddressRange){address, 1});
}

TraceItem item_initialising(const AddressRange *range)
{
    TraceItem item = trace_item(ITEM_HOST);
    item.host = (HostAccess){.ranges = range, .range_count = 1, .threads = 1, .writes = true};
    return item;
}

static bool is_part(const RecordedAllocation *allocation)
{
    return allocation->origin == ORIGIN_POOL || allocation->origin == ORIGIN_REGION;
}

static bool holds(AddressRange outer, AddressRange inner)
{
    return inner.address >= outer.address &&
           inner.address + inner.bytes <= outer.address + outer.bytes;
}

static void end(Recording *recording, RecordedAllocation *allocation)
{
    TraceItem item = trace_item(ITEM_FREE);
    item.range.address = allocation->range.address;
    g_tree_remove(recording->live, allocation);
    if (allocation->item != NO_ITEM)
        allocation->free_item = recording_add(recording, &item);
}

/* A `free` waits for every stream and discards the pages, and giving memory back to a pool does
 * neither. So a part stays until something else needs its place. */
void allocations_free(Recording *recording, AddressRange range)
{
    for (uint64_t address = range.address; address < range.address + range.bytes;) {
        RecordedAllocation *allocation = allocation_at(recording, address);
        if (!allocation || allocation->range.address != address)
            return;
        address += allocation->range.bytes;
        allocation->is_released = true;
        if (!is_part(allocation))
            end(recording, allocation);
    }
}

/* False if the new one tells nothing new, as a peer's view or a pool's reuse of a part does not. */
static bool make_room(Recording *recording, const RecordedAllocation *added)
{
    for (RecordedAllocation *old; (old = g_tree_lookup(recording->live, added));
         end(recording, old)) {
        if (holds(old->range, added->range) &&
            (holds(added->range, old->range) || (!is_part(added) && !old->is_released)))
            return old->is_released = false;
        if (is_part(added) && !old->is_released) {
            g_ptr_array_add(recording->split_pools, old);
            old->is_dropped = !old->is_used;
        }
    }
    return true;
}

static void choose_kind(const Recording *recording, RecordedAllocation *allocation)
{
    Origin origin = allocation->origin;
    allocation->kind = origin == ORIGIN_MANAGED  ? MEMORY_MANAGED
                       : origin == ORIGIN_PINNED ? MEMORY_PINNED
                       : origin == ORIGIN_REGION ? MEMORY_SYSTEM
                                                 : MEMORY_DEVICE;
    for (guint i = 0; origin == ORIGIN_REGION && i < recording->split_pools->len; i++) {
        const RecordedAllocation *pool = recording->split_pools->pdata[i];
        if (holds(pool->range, allocation->range)) {
            allocation->kind = pool->kind;
            allocation->device = pool->device;
        }
    }
}

static void add_items(Recording *recording, RecordedAllocation *allocation)
{
    TraceItem item = trace_item(ITEM_ALLOC), writing = item_initialising(&allocation->range);
    item.range = allocation->range;
    item.memory = allocation->kind;
    item.gpu = allocation->kind == MEMORY_DEVICE ? allocation->device : NO_GPU;
    allocation->item = recording_add(recording, &item);
    if (allocation->kind != MEMORY_MANAGED || recording->request->emulation)
        return;
    recording_warn(recording,
                   recording->request->host_initialises
                       ? "the CPU's accesses to managed memory cannot be seen; it is taken to fill "
                         "each allocation once (see --host-init)"
                       : "the CPU's accesses to managed memory cannot be seen, and are missing");
    if ((allocation->is_initialised = recording->request->host_initialises))
        recording_add(recording, &writing);
}

void allocations_add(Recording *recording, Received received)
{
    const Message *message = received.message;
    RecordedAllocation added = {.range = {message->range.address, message->range.bytes},
                                .origin = (Origin)message->range.origin,
                                .device = message->device,
                                .item = NO_ITEM,
                                .free_item = NO_ITEM};
    if (!added.range.bytes || !make_room(recording, &added))
        return;
    size_t offset = 0;
    added.nvtx_ranges = g_strdup(received_text(received, &offset));
    g_autoptr(GStrvBuilder) frames = g_strv_builder_new();
    for (const char *frame; *(frame = received_text(received, &offset));)
        g_strv_builder_add(frames, frame);
    added.frames = g_strv_builder_end(frames);
    choose_kind(recording, &added);
    RecordedAllocation *allocation = g_memdup2(&added, sizeof added);
    g_ptr_array_add(recording->allocations, allocation);
    g_tree_insert(recording->live, allocation, allocation);
    if (added.origin < ORIGIN_GRID_BARRIER)
        add_items(recording, allocation);
}
