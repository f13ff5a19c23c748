/* The rules that every trace must meet, so that nothing downstream has to doubt it. */
#include "traces/trace.h"

static bool check_range(AddressRange range, GError **error)
{
    if (range.bytes > TRACE_LARGEST_RANGE_BYTES)
        return fail_input(error, "%" PRIu64 " bytes is more than the limit of 4 TiB", range.bytes);
    if (range.address > ADDRESS_LIMIT - range.bytes)
        return fail_input(error, "address 0x%" PRIx64 " is beyond the limit of 2^57",
                          range.address);
    return true;
}

static bool check_host(const HostAccess *host, GError **error)
{
    if (host->threads < 1 || host->threads > TRACE_MOST_HOST_THREADS)
        return fail_input(error, "threads must be between 1 and %d", TRACE_MOST_HOST_THREADS);
    if (host->stride_bytes > TRACE_LARGEST_RANGE_BYTES)
        return fail_input(error, "the stride is more than the limit of 4 TiB");
    for (uint32_t i = 0; i < host->range_count; i++)
        if (!check_range(host->ranges[i], error))
            return false;
    return true;
}

static bool check_duration(uint64_t duration_ns, GError **error)
{
    return duration_ns <= LONGEST_DURATION_NS ||
           fail_input(error, "%" PRIu64 " ns is more than the limit of one day", duration_ns);
}

static double volume(const uint32_t size[3])
{
    return (double)size[0] * size[1] * size[2];
}

static bool check_launch(const Launch *launch, GError **error)
{
    if (volume(launch->grid) < 1 || volume(launch->block) < 1)
        return fail_input(error, "a kernel needs grid=X,Y,Z and block=X,Y,Z, each at least 1");
    if (volume(launch->grid) > (double)TRACE_MOST_CTAS)
        return fail_input(error, "the grid has more CTAs than the limit of 2^40");
    if (volume(launch->block) > MOST_WARPS_PER_CTA * WARP_LANES)
        return fail_input(error, "the block has more threads than the limit of %d",
                          MOST_WARPS_PER_CTA * WARP_LANES);
    if (launch->registers > UINT16_MAX || launch->shared_bytes > UINT32_MAX)
        return fail_input(error, "regs or smem is beyond its limit (65535 and 4 GiB)");
    return check_duration(launch->native_ns, error);
}

bool trace_item_check(const TraceItem *item, GError **error)
{
    if (MAX(item->gpu, item->place) >= TRACE_MOST_GPUS)
        return fail_input(error, "GPUs are numbered from 0 to at most %d", TRACE_MOST_GPUS - 1);
    if (!check_range(item->range, error))
        return false;
    switch (item->kind) {
    case ITEM_ALLOC:
        return item->range.bytes || fail_input(error, "an allocation needs at least one byte");
    case ITEM_HOST:
        return check_host(&item->host, error);
    case ITEM_IDLE:
        return check_duration(item->idle_ns, error);
    case ITEM_COPY:
        return check_range((AddressRange){item->copy_source, item->range.bytes}, error);
    case ITEM_KERNEL:
        return check_launch(&item->launch, error);
    default:
        return true;
    }
}

typedef struct {
    GTree *live; /* of AddressRange; ranges that overlap compare equal */
    GHashTable *recorded_events;
    uint64_t allocations;
} ProgramState;

int address_ranges_compare(const void *a, const void *b)
{
    const AddressRange *left = a, *right = b;
    if (left->address + left->bytes <= right->address)
        return -1;
    return left->address >= right->address + right->bytes;
}

static bool check_alloc(ProgramState *state, TraceItem *item, GError **error)
{
    if (++state->allocations > TRACE_MOST_ALLOCATIONS)
        return fail_input(error, "more allocations than the limit of %d", TRACE_MOST_ALLOCATIONS);
    const AddressRange *other = g_tree_lookup(state->live, &item->range);
    if (other)
        return fail_input(error, "the allocation at 0x%" PRIx64 " overlaps the one at 0x%" PRIx64,
                          item->range.address, other->address);
    g_tree_insert(state->live, &item->range, &item->range);
    return true;
}

static bool check_free(ProgramState *state, uint64_t address, GError **error)
{
    const AddressRange *live = g_tree_lookup(state->live, &(AddressRange){address, 1});
    if (!live || live->address != address)
        return fail_input(error, "no live allocation starts at 0x%" PRIx64, address);
    g_tree_remove(state->live, live);
    return true;
}

static bool check_in_order(ProgramState *state, TraceItem *item, GError **error)
{
    switch (item->kind) {
    case ITEM_ALLOC:
        return check_alloc(state, item, error);
    case ITEM_FREE:
        return check_free(state, item->range.address, error);
    case ITEM_RECORD:
        g_hash_table_add(state->recorded_events, g_strdup(item->name));
        return true;
    case ITEM_AWAIT:
        return g_hash_table_contains(state->recorded_events, item->name) ||
               fail_input(error, "event '%.80s' has not been recorded", item->name);
    default:
        return true;
    }
}

bool trace_check(const Trace *trace, GError **error)
{
    g_autoptr(GTree) live = g_tree_new(address_ranges_compare);
    g_autoptr(GHashTable) events = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    ProgramState state = {live, events, 0};
    for (size_t i = 0; i < trace->items->len; i++) {
        TraceItem *item = trace_at(trace, i);
        if (!trace_item_check(item, error) || !check_in_order(&state, item, error))
            return fail_at(error, trace->name, item->line);
    }
    return true;
}
