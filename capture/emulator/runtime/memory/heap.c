#include "capture/emulator/runtime/memory/heap.h"

#include "capture/emulator/runtime/memory/allocations.h"

enum { ALIGNMENT = 16 };

/* A freed piece serves only a request of its size, until all are free. */
typedef struct {
    AddressRange range;
    GHashTable *sizes;       /* by address */
    GHashTable *free_pieces; /* by size, to a GQueue of addresses */
    uint64_t used_bytes;
} Heap;

static Heap heaps[MOST_DEVICES];

void heap_prepare(int device, uint64_t bytes)
{
    if (heaps[device].sizes)
        return;
    Allocation *allocation = bytes ? allocation_new(ORIGIN_MODULE, device, bytes) : NULL;
    heaps[device] =
        (Heap){allocation ? allocation->range : (AddressRange){0}, g_hash_table_new(NULL, NULL),
               g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_queue_free), 0};
    if (allocation)
        channel_send_texts(
            (Message){.kind = MESSAGE_NAME, .range = {allocation->range.address, 1, 0}},
            (const char *const[]){"device heap", NULL});
}

uint64_t heap_allocate(int device, uint64_t bytes)
{
    Heap *heap = &heaps[device];
    if (bytes > TRACE_LARGEST_RANGE_BYTES)
        return 0;
    bytes = MAX(divide_up(bytes, ALIGNMENT), 1) * ALIGNMENT;
    GQueue *pieces = g_hash_table_lookup(heap->free_pieces, GSIZE_TO_POINTER(bytes));
    uint64_t address = pieces ? GPOINTER_TO_SIZE(g_queue_pop_head(pieces)) : 0;
    if (!address && bytes <= heap->range.bytes - heap->used_bytes) {
        address = heap->range.address + heap->used_bytes;
        heap->used_bytes += bytes;
    }
    if (address)
        g_hash_table_insert(heap->sizes, GSIZE_TO_POINTER(address), GSIZE_TO_POINTER(bytes));
    return address;
}

bool heap_release(int device, uint64_t address)
{
    Heap *heap = &heaps[device];
    void *bytes = NULL;
    if (!g_hash_table_steal_extended(heap->sizes, GSIZE_TO_POINTER(address), NULL, &bytes))
        return !address;
    if (!g_hash_table_contains(heap->free_pieces, bytes))
        g_hash_table_insert(heap->free_pieces, bytes, g_queue_new());
    g_queue_push_head(g_hash_table_lookup(heap->free_pieces, bytes), GSIZE_TO_POINTER(address));
    if (!g_hash_table_size(heap->sizes)) {
        g_hash_table_remove_all(heap->free_pieces);
        heap->used_bytes = 0;
    }
    return true;
}

void heap_forget(int device)
{
    g_clear_pointer(&heaps[device].sizes, g_hash_table_unref);
    g_clear_pointer(&heaps[device].free_pieces, g_hash_table_unref);
}
