/* The same program on malloc, pinned or explicitly copied memory. */
#include "sim/io/json_path.h"
#include "studies/advise/trials.h"

#include <string.h>

/* Where the host's own copy of a device allocation lies: above any real address. */
#define HOST_COPY_OFFSET (ADDRESS_LIMIT / 2)

static void add_copies(Trace *trace, const TraceItem *host, const AddressRange *on_host, int gpu)
{
    for (uint32_t i = 0; i < host->host.range_count; i++) {
        AddressRange on_gpu = host->host.ranges[i];
        TraceItem copy = trace_item(ITEM_COPY);
        copy.range = host->host.writes ? on_gpu : on_host[i];
        copy.copy_source = host->host.writes ? on_host[i].address : on_gpu.address;
        copy.gpu = gpu;
        copy.stream = host->stream;
        copy.has_stream = host->has_stream;
        if (on_host[i].address != on_gpu.address)
            trace_add(trace, &copy);
    }
}

/* The CPU works on a pinned twin, which a synchronous copy updates before a read or sends after a
 * write. */
static void add_staged_access(Trace *trace, const TraceItem *item, GTree *twinned)
{
    g_autofree AddressRange *ranges =
        g_memdup2(item->host.ranges, item->host.range_count * sizeof *ranges);
    int gpu = NO_GPU;
    for (uint32_t i = 0; i < item->host.range_count; i++) {
        const TraceItem *owner = g_tree_lookup(twinned, &ranges[i]);
        ranges[i].address += owner ? HOST_COPY_OFFSET : 0;
        gpu = owner ? owner->gpu : gpu;
    }
    TraceItem staged = *item, sync = trace_item(ITEM_SYNC);
    staged.host.ranges = ranges;
    if (item->host.writes)
        trace_add(trace, &staged);
    else if (!item->has_stream)
        trace_add(trace, &sync);
    add_copies(trace, item, ranges, gpu);
    if (!item->host.writes)
        trace_add(trace, &staged);
    else if (!item->has_stream)
        trace_add(trace, &sync);
}

static void convert(Trial *trial, const Trace *original, MemoryKind kind)
{
    g_autoptr(GTree) twinned = g_tree_new(address_ranges_compare);
    g_array_set_size(trial->trace->items, 0);
    overrides_add(trial->overrides, "trace.device_memory", "keep", "advise", 0);
    for (size_t i = 0; i < original->items->len; i++) {
        TraceItem *old = trace_at(original, i), item = *old;
        bool has_twin = item_takes_hints(old) && kind == MEMORY_DEVICE &&
                        old->range.address + old->range.bytes < HOST_COPY_OFFSET;
        if (item_takes_hints(old))
            item.memory = kind;
        if (item.kind == ITEM_HOST)
            add_staged_access(trial->trace, old, twinned);
        else
            trace_add(trial->trace, &item);
        if (has_twin) {
            g_tree_insert(twinned, &old->range, old);
            item.memory = MEMORY_PINNED;
        } else if (item.kind == ITEM_FREE) {
            has_twin = g_tree_remove(twinned, &(AddressRange){item.range.address, 1});
        }
        item.range.address += HOST_COPY_OFFSET;
        if (has_twin)
            trace_add(trial->trace, &item);
    }
}

json_t *compare_memory_kinds(const TrialBench *bench)
{
    static const MemoryKind kinds[] = {MEMORY_SYSTEM, MEMORY_PINNED, MEMORY_DEVICE};
    static const char *const names[] = {"malloc", "pinned", "copied"};
    g_autoptr(GPtrArray) trials = g_ptr_array_new_with_free_func((GDestroyNotify)trial_free);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_ptr_array_add(trials, trial_new(bench, NULL, 0));
        convert(trials->pdata[i], bench->trace, kinds[i]);
    }
    trials_run(bench, trials);
    json_t *rows = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        const Trial *trial = trials->pdata[i];
        bool is_too_large = trial->error && strstr(trial->error->message, "no room");
        json_array_append_new(rows,
                              json_pack("{s:s, s:O?, s:O?, s:s*}", "kind", names[i], "job_time_ns",
                                        json_at(trial->result, "job_time_ns"), "time_ns",
                                        json_at(trial->result, "time_ns"), "problem",
                                        is_too_large   ? "it does not fit in GPU memory"
                                        : trial->error ? trial->error->message
                                                       : NULL));
    }
    return rows;
}
