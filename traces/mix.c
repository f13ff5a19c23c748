#include "traces/mix.h"

#include "traces/moved_body.h"

#define ADDRESS_SPACE_BYTES (UINT64_C(1) << MIX_ADDRESS_BITS)

typedef struct {
    Trace *mix;
    const MixMember *member;
    uint64_t offset;
    GHashTable *bodies; /* from the member's to the moved ones */
} Mover;

static bool move_address(const Mover *mover, uint64_t *address, uint64_t bytes, GError **error)
{
    if (*address + bytes > ADDRESS_SPACE_BYTES)
        return fail_input(error, "address 0x%" PRIx64 " is too high to be mixed", *address);
    *address += mover->offset;
    return true;
}

static bool move_gpu(const Mover *mover, int *gpu, GError **error)
{
    if (*gpu >= (int)mover->member->gpus)
        return fail_input(error, "this names gpu%d, but the program was given %u", *gpu,
                          mover->member->gpus);
    *gpu += *gpu >= 0 ? (int)mover->member->first_gpu : 0;
    return true;
}

static const KernelBody *move_body(const Mover *mover, const KernelBody *original)
{
    void *key = GSIZE_TO_POINTER((gsize)original);
    if (!g_hash_table_contains(mover->bodies, key))
        g_hash_table_insert(
            mover->bodies, key,
            trace_own_body(mover->mix, moved_body_new(original, mover->offset, ADDRESS_SPACE_BYTES,
                                                      mover->member->trace->name)));
    return g_hash_table_lookup(mover->bodies, key);
}

static bool add_item(const Mover *mover, TraceItem item, GError **error)
{
    const MixMember *member = mover->member;
    AddressRange ranges[TRACE_MOST_HOST_RANGES];
    if (item.kind == ITEM_ALLOC && item.memory == MEMORY_DEVICE)
        item.gpu = MAX(item.gpu, 0);
    if (!move_gpu(mover, &item.gpu, error) || !move_gpu(mover, &item.place, error) ||
        !move_address(mover, &item.range.address, item.range.bytes, error) ||
        (item.kind == ITEM_COPY &&
         !move_address(mover, &item.copy_source, item.range.bytes, error)))
        return false;
    if (item.kind == ITEM_HOST) {
        for (uint32_t i = 0; i < item.host.range_count; i++) {
            ranges[i] = item.host.ranges[i];
            if (!move_address(mover, &ranges[i].address, ranges[i].bytes, error))
                return false;
        }
        item.host.ranges = ranges;
    }
    if (item.kind == ITEM_KERNEL)
        item.launch.body = move_body(mover, item.launch.body);
    item.allowed_gpus = (uint32_t)(((UINT64_C(1) << member->gpus) - 1) << member->first_gpu);
    trace_add(mover->mix, &item);
    return true;
}

static bool add_member(Trace *mix, const MixMember *member, bool spreads, GError **error)
{
    const Trace *trace = member->trace;
    g_autoptr(GHashTable) bodies = g_hash_table_new(NULL, NULL);
    Mover mover = {mix, member, member->address_space * ADDRESS_SPACE_BYTES, bodies};
    TraceProgram program = {trace, mix->items->len, mix->items->len + trace->items->len};
    g_array_append_val(mix->programs, program);
    for (size_t i = 0; i < trace->items->len; i++) {
        TraceItem item = *trace_at(trace, i);
        item.gpu = spreads ? NO_GPU : item.gpu;
        if (!add_item(&mover, item, error))
            return fail_at(error, trace->name, item.line);
    }
    for (guint i = 0; i < trace->warnings->len; i++)
        trace_warn(mix, "%s: %s", trace->name, (const char *)trace->warnings->pdata[i]);
    return true;
}

Trace *trace_mix(const MixMember *members, unsigned count, bool spreads, GError **error)
{
    g_autoptr(GString) name = g_string_new(NULL);
    for (unsigned i = 0; i < count; i++)
        g_string_append_printf(name, "%s%s", i ? " + " : "", members[i].trace->name);
    g_autoptr(Trace) mix = trace_new(name->str, "mix");
    for (unsigned i = 0; i < count; i++)
        if (!add_member(mix, &members[i], spreads, error))
            return NULL;
    return g_steal_pointer(&mix);
}
