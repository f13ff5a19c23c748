#include "traces/tensors/recording/storages.h"

#include "traces/tensors/caching_allocator.h"

typedef struct {
    uint64_t id;
    AddressRange range;
    CachedBlock *block; /* null if it is empty */
} Storage;

struct Storages {
    Program *program;
    bool is_advised;
    CachingAllocator *allocator;
    GHashTable *by_id;
    const char *next_name;
    uint64_t live_bytes, peak_bytes;
};

static void advise(Program *program, AddressRange range, AdviceKind kind)
{
    TraceItem item = trace_item(ITEM_ADVISE);
    item.range = range;
    item.advice.kind = kind;
    item.place = 0;
    trace_add(program->trace, &item);
}

static uint64_t new_segment(void *user, uint64_t bytes)
{
    const Storages *storages = user;
    AddressRange range = program_allocate(storages->program, storages->next_name, bytes);
    if (storages->is_advised) {
        advise(storages->program, range, ADVICE_PREFERRED);
        advise(storages->program, range, ADVICE_ACCESSED_BY);
    }
    return range.address;
}

Storages *storages_new(Program *program, bool is_advised)
{
    Storages *storages = g_new(Storages, 1);
    *storages =
        (Storages){program, is_advised, caching_allocator_new(new_segment, storages),
                   .by_id = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free)};
    return storages;
}

void storages_free(Storages *storages)
{
    caching_allocator_free(storages->allocator);
    g_hash_table_unref(storages->by_id);
    g_free(storages);
}

bool storages_add(Storages *storages, uint64_t id, uint64_t bytes, const char *name, GError **error)
{
    if (g_hash_table_contains(storages->by_id, &id))
        return fail_input(error, "storage %" PRIu64 " is allocated already", id);
    if (bytes > LARGEST_ARRAY_BYTES)
        return fail_input(error, "storage %" PRIu64 " is larger than the limit of 2 TiB", id);
    Storage *storage = g_new0(Storage, 1);
    storage->id = id;
    if (bytes) {
        storages->next_name = name && *name ? name : "activations";
        storage->block = caching_allocator_take(storages->allocator, bytes);
        storage->range = (AddressRange){cached_block_address(storage->block), bytes};
    }
    g_hash_table_insert(storages->by_id, &storage->id, storage);
    storages->live_bytes += bytes;
    storages->peak_bytes = MAX(storages->peak_bytes, storages->live_bytes);
    return storages->program->next_address < ADDRESS_LIMIT ||
           fail_input(error, "the storages do not fit below address 2^57");
}

static const Storage *find(const Storages *storages, uint64_t id, GError **error)
{
    const Storage *storage = g_hash_table_lookup(storages->by_id, &id);
    if (!storage)
        fail_input(error, "storage %" PRIu64 " is not allocated", id);
    return storage;
}

bool storages_remove(Storages *storages, uint64_t id, GError **error)
{
    const Storage *storage = find(storages, id, error);
    if (!storage)
        return false;
    if (storage->block)
        caching_allocator_return(storages->allocator, storage->block);
    storages->live_bytes -= storage->range.bytes;
    return g_hash_table_remove(storages->by_id, &id);
}

bool storages_find(const Storages *storages, uint64_t id, AddressRange *range, GError **error)
{
    const Storage *storage = find(storages, id, error);
    if (storage)
        *range = storage->range;
    return storage != NULL;
}

/* The sizes are those of PyTorch 2.11 on an H200. */
void storages_add_blas_workspaces(Storages *storages)
{
    program_allocate(storages->program, "cublas_handle", 64 * MIB);
    storages->next_name = "cublas_workspace";
    caching_allocator_take(storages->allocator, 32 * MIB);
}

uint64_t storages_peak_bytes(const Storages *storages)
{
    return storages->peak_bytes;
}
