#include "capture/emulator/runtime/memory/allocations.h"

#include "capture/client/names.h"
#include "capture/emulator/runtime/memory/host_memory.h"
#include "capture/emulator/runtime/memory/touches.h"

#include <sys/mman.h>

/* Linux puts nothing there by itself. */
#define FIRST_ADDRESS (UINT64_C(0x2000) << 32)
#define END_ADDRESS (UINT64_C(0x5000) << 32)
#define BLOCK_BYTES (2 * MIB)

enum { ALIGNMENT = 512, PAGE_BYTES = 4096 };

struct Chunk {
    uint64_t address, bytes, used_bytes;
    char *memory;
    unsigned allocations;
};

static GTree *live;
static GArray *freed; /* their ranges, for messages */
static GList *pooled; /* freed allocations that their pools keep */
static Chunk *open_chunks[ORIGIN_RUNTIME + 1][MOST_DEVICES];
static uint64_t next_address = FIRST_ADDRESS, used_bytes[MOST_DEVICES];
static uint32_t peers[MOST_DEVICES];

static bool is_on_device(Origin origin)
{
    return origin != ORIGIN_MANAGED && origin != ORIGIN_PINNED;
}

static Chunk *chunk_new(Origin origin, uint64_t bytes)
{
    Chunk chunk = {next_address, divide_up(bytes, BLOCK_BYTES) * BLOCK_BYTES, 0, NULL, 0};
    if (origin == ORIGIN_MANAGED) {
        chunk.memory = touches_map(&chunk.address, chunk.bytes);
    } else {
        chunk.memory =
            mmap(is_on_device(origin) ? NULL : (void *)chunk.address, chunk.bytes,
                 PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        chunk.memory = chunk.memory == MAP_FAILED ? NULL : chunk.memory;
        chunk.address = is_on_device(origin) ? chunk.address : (uintptr_t)chunk.memory;
        if (chunk.memory && bytes > BLOCK_BYTES)
            madvise(chunk.memory, chunk.bytes, MADV_HUGEPAGE);
    }
    /* An overrun must not land in the next one. */
    next_address += chunk.memory ? chunk.bytes + BLOCK_BYTES : 0;
    return chunk.memory ? g_memdup2(&chunk, sizeof chunk) : NULL;
}

static void release(Allocation *allocation)
{
    Chunk *chunk = allocation->chunk;
    Chunk **open =
        &open_chunks[allocation->origin][is_on_device(allocation->origin) ? allocation->device : 0];
    if (chunk && !--chunk->allocations) {
        if (allocation->origin == ORIGIN_MANAGED)
            touches_unmap(chunk->address);
        else
            munmap(chunk->memory, chunk->bytes);
        *open = *open == chunk ? NULL : *open;
        g_free(chunk);
    }
    g_free(allocation);
}

/* Small allocations that CUDA would let adjoin get a gap, so that an overrun is seen. One that
 * leaves whole pages keeps its neighbour's place within a page. */
static bool place(Allocation *allocation)
{
    uint64_t bytes = allocation->range.bytes;
    uint64_t room = bytes % PAGE_BYTES ? (bytes / ALIGNMENT + 1) * ALIGNMENT : bytes + PAGE_BYTES;
    Chunk **open =
        &open_chunks[allocation->origin][is_on_device(allocation->origin) ? allocation->device : 0];
    bool is_small = bytes <= BLOCK_BYTES / 2;
    Chunk *chunk = is_small && *open && (*open)->used_bytes + bytes <= (*open)->bytes
                       ? *open
                       : chunk_new(allocation->origin, bytes);
    if (!chunk)
        return false;
    *open = is_small ? chunk : *open;
    allocation->chunk = chunk;
    allocation->range.address = chunk->address + chunk->used_bytes;
    allocation->memory = chunk->memory + chunk->used_bytes;
    chunk->used_bytes += room;
    chunk->allocations++;
    return true;
}

static Allocation *announce(Allocation *allocation)
{
    if (!live) {
        live = g_tree_new(address_ranges_compare);
        freed = g_array_new(FALSE, FALSE, sizeof(AddressRange));
    }
    g_tree_insert(live, allocation, allocation);
    used_bytes[allocation->device] +=
        is_on_device(allocation->origin) ? allocation->range.bytes : 0;
    session_send_touches();
    if (allocation->origin != ORIGIN_RUNTIME)
        send_allocation((Message){.device = allocation->device,
                                  .range = {allocation->range.address, allocation->range.bytes,
                                            allocation->origin}},
                        "");
    return allocation;
}

/* A trace keeps a pool's memory until its place is needed, so a pool must use it again. */
static Allocation *take_from_pool(int device, size_t bytes)
{
    GList *best = NULL;
    for (GList *link = pooled; link; link = link->next) {
        const Allocation *kept = link->data;
        if (kept->device == device && kept->range.bytes >= bytes &&
            kept->range.bytes / 2 <= bytes &&
            (!best || kept->range.bytes < ((const Allocation *)best->data)->range.bytes))
            best = link;
    }
    Allocation *allocation = best ? best->data : NULL;
    pooled = g_list_delete_link(pooled, best);
    if (allocation)
        allocation->range.bytes = bytes;
    return allocation;
}

Allocation *allocation_new(Origin origin, int device, size_t bytes)
{
    uint64_t capacity = emulation()->memory_bytes;
    if (bytes > MIN(TRACE_LARGEST_RANGE_BYTES, END_ADDRESS - MIN(END_ADDRESS, next_address)) ||
        (is_on_device(origin) && bytes > capacity - MIN(capacity, used_bytes[device])))
        return NULL;
    Allocation *kept = origin == ORIGIN_POOL ? take_from_pool(device, bytes) : NULL;
    Allocation made = {.range.bytes = bytes, .origin = origin, .device = device};
    return kept ? announce(kept) : place(&made) ? announce(g_memdup2(&made, sizeof made)) : NULL;
}

Allocation *allocation_register(void *memory, size_t bytes)
{
    Allocation made = {
        {(uintptr_t)memory, bytes}, memory, ORIGIN_PINNED, current_device(), 0, false, NULL};
    return announce(g_memdup2(&made, sizeof made));
}

void allocation_free(Allocation *allocation)
{
    session_send((Message){.kind = MESSAGE_FREE, .range = {allocation->range.address, 1, 0}});
    g_tree_remove(live, allocation);
    used_bytes[allocation->device] -=
        is_on_device(allocation->origin) ? allocation->range.bytes : 0;
    if (allocation->chunk)
        g_array_append_val(freed, allocation->range);
    if (allocation->origin == ORIGIN_POOL)
        pooled = g_list_prepend(pooled, allocation);
    else
        release(allocation);
}

Allocation *allocation_over(const void *pointer, size_t bytes)
{
    return live ? g_tree_lookup(live, &(AddressRange){(uintptr_t)pointer, bytes}) : NULL;
}

static bool is_ours(uint64_t address)
{
    return address >= FIRST_ADDRESS - BLOCK_BYTES && address < END_ADDRESS;
}

char *allocation_memory(const void *pointer, size_t bytes, bool must_be_allocated)
{
    const Allocation *allocation = allocation_over(pointer, 1);
    if (!allocation)
        return must_be_allocated || is_ours((uintptr_t)pointer) ? NULL : (char *)(uintptr_t)pointer;
    uint64_t offset = (uintptr_t)pointer - allocation->range.address;
    return bytes <= allocation->range.bytes - offset ? allocation->memory + offset : NULL;
}

uint64_t allocations_used_bytes(int device)
{
    return used_bytes[device];
}

void allocations_free_all(int device)
{
    g_autoptr(GPtrArray) doomed = g_ptr_array_new_with_free_func((GDestroyNotify)allocation_free);
    for (GTreeNode *node = live ? g_tree_node_first(live) : NULL; node;
         node = g_tree_node_next(node)) {
        Allocation *allocation = g_tree_node_value(node);
        if (allocation->device == device && !allocation->is_variable)
            g_ptr_array_add(doomed, allocation);
    }
    peers[device] = 0;
}

bool allocations_set_peer_access(int device, int peer, bool is_enabled)
{
    uint32_t before = peers[device], bit = 1U << peer;
    peers[device] = is_enabled ? before | bit : before & ~bit;
    return peers[device] != before;
}

/* A pool's own list of peers is not kept, so any may use its memory. */
static bool is_within_reach(const Allocation *allocation, int device)
{
    return !is_on_device(allocation->origin) || allocation->origin == ORIGIN_POOL ||
           allocation->device == device || peers[device] >> allocation->device & 1;
}

bool allocations_find_region(int device, uint64_t address, Region *region)
{
    const Allocation *allocation = allocation_over((const void *)address, 1);
    if (!allocation)
        return !is_ours(address) && host_memory_find(address, region);
    *region = (Region){allocation->range.address,
                       allocation->range.bytes,
                       allocation->memory,
                       allocation->origin == ORIGIN_RUNTIME ? REGION_READ_ONLY : REGION_RECORDED,
                       !is_on_device(allocation->origin),
                       allocation->origin == ORIGIN_MODULE};
    return is_within_reach(allocation, device);
}

char *allocations_explain(int device, uint64_t address)
{
    const Allocation *nearest = allocation_over((const void *)address, 1);
    if (nearest && !is_within_reach(nearest, device))
        return g_strdup_printf(
            "in the memory of GPU %d, which GPU %d may use only after cudaDeviceEnablePeerAccess",
            nearest->device, device);
    for (guint i = 0; !nearest && freed && i < freed->len; i++)
        if (!address_ranges_compare(&g_array_index(freed, AddressRange, i),
                                    &(AddressRange){address, 1}))
            return g_strdup("in an allocation that has been freed");
    for (uint64_t reach = 1; !nearest && reach <= MIN(address, GIB); reach *= 2)
        nearest = allocation_over((const void *)(address - reach), 2 * reach + 1);
    if (!nearest)
        return g_strdup("far from every allocation");
    return g_strdup_printf("at offset %" PRId64 " of %s of %" PRIu64 " bytes",
                           (int64_t)(address - nearest->range.address),
                           nearest->origin == ORIGIN_RUNTIME ? "a constant" : "an allocation",
                           nearest->range.bytes);
}
