#include "capture/record/finish.h"

#include "capture/record/allocations.h"
#include "capture/record/call_sites.h"
#include "capture/record/gpu.h"
#include "capture/record/ordering.h"
#include "traces/format/binary.h"

/* Cuts the items at the first kernel whose body is not whole. */
static void keep_whole_kernels(Recording *recording, bool *is_dropped)
{
    for (guint i = 0; i < recording->kernels->len; i++) {
        const RecordedKernel *kernel = recording->kernels->pdata[i];
        if (trace_at(recording->trace, kernel->item)->launch.body)
            continue;
        for (size_t item = kernel->item; item < recording->trace->items->len; item++)
            is_dropped[item] = true;
        g_ptr_array_set_size(recording->kernels, (int)i);
        fail_run(&recording->failure, "the program ended in the middle of a kernel");
    }
}

static bool ran_other_ctas(const RecordedKernel *kernel, const Launch *launch)
{
    return kernel->entered_ctas != launch_ctas(launch);
}

static bool is_empty(const RecordedKernel *kernel, const Launch *launch)
{
    return !launch->body->counts.accesses && !ran_other_ctas(kernel, launch);
}

/* Most surprises of the hardware would show only as these. */
static void warn_of_kernels(Recording *recording,
                            bool (*is_suspect)(const RecordedKernel *, const Launch *),
                            const char *finding)
{
    const unsigned most_named = 3;
    g_autoptr(GString) names = g_string_new(NULL);
    unsigned count = 0;
    for (guint i = 0; i < recording->kernels->len; i++) {
        const RecordedKernel *kernel = recording->kernels->pdata[i];
        const TraceItem *item = trace_at(recording->trace, kernel->item);
        if (is_suspect(kernel, &item->launch) && count++ < most_named)
            g_string_append_printf(names, "%s%.80s (launch %u)", count > 1 ? ", " : "", item->name,
                                   i);
    }
    if (count)
        trace_warn(recording->trace, "%u of %u kernels %s: %s%s", count, recording->kernels->len,
                   finding, names->str, count > most_named ? ", ..." : "");
}

/* Libraries declare many variables that no kernel uses. */
static void drop_noise(const Recording *recording, bool *is_dropped)
{
    for (guint i = 0; i < recording->allocations->len; i++) {
        const RecordedAllocation *allocation = recording->allocations->pdata[i];
        if (allocation->item == NO_ITEM ||
            !(allocation->is_dropped ||
              (allocation->origin == ORIGIN_MODULE && !allocation->is_used)))
            continue;
        size_t items = allocation->is_initialised ? 2 : 1;
        for (size_t item = allocation->item;
             item < MIN(allocation->item + items, recording->trace->items->len); item++)
            is_dropped[item] = true;
        if (allocation->free_item != NO_ITEM)
            is_dropped[allocation->free_item] = true;
    }
}

static bool meets_an_allocation(const Recording *recording, AddressRange range)
{
    const uint64_t margin = 2 * MIB;
    AddressRange around = {range.address - MIN(margin, range.address), range.bytes + 2 * margin};
    for (guint i = 0; i < recording->allocations->len; i++) {
        const RecordedAllocation *allocation = recording->allocations->pdata[i];
        if (!address_ranges_compare(allocation->kind == MEMORY_DEVICE ? &around : &range,
                                    allocation))
            return true;
    }
    return false;
}

/* Accesses far from device memory are to malloc memory; those beside it are the program's bugs. */
static Trace *infer_allocations(Recording *recording)
{
    g_autoptr(Trace) found = trace_new("", "");
    Trace *kept = trace_new("", "");
    size_t count = allocation_finder_finish(recording->strays, found), inferred = 0;
    for (size_t i = 0; i < count; i++) {
        TraceItem *item = trace_at(found, i), writing = item_initialising(&item->range);
        if (meets_an_allocation(recording, item->range))
            continue;
        item->memory = MEMORY_SYSTEM;
        item->name = "malloc (inferred)";
        trace_add(kept, item);
        if (recording->request->host_initialises)
            trace_add(kept, &writing);
        inferred++;
    }
    if (count)
        trace_warn(recording->trace,
                   "%" PRIu64 " accesses were outside every allocation: %zu ranges are taken for "
                   "malloc memory, and %zu look out of bounds",
                   recording->stray_accesses, inferred, count - inferred);
    return kept;
}

static bool write_items(Recording *recording, const Trace *inferred, const bool *is_dropped,
                        GError **error)
{
    g_autoptr(Trace) trace = trace_new_like(recording->trace);
    g_array_append_vals(trace->items, inferred->items->data, inferred->items->len);
    for (size_t i = 0; i < recording->trace->items->len; i++)
        if (!is_dropped[i])
            g_array_append_vals(trace->items, trace_at(recording->trace, i), 1);
    for (guint i = 0; i < recording->trace->warnings->len; i++) {
        g_autofree char *key = g_strdup_printf("warning.%u", i + 1);
        trace_set_meta(trace, key, recording->trace->warnings->pdata[i]);
    }
    if (recording->failure)
        trace_set_meta(trace, "incomplete", recording->failure->message);
    return record_writer_rewind(recording->records, recording->whole_bytes, error) &&
           binary_trace_end(trace, recording->records, error);
}

/* Gives up the later half of the kernels, and frees the part of the file that only they use. */
static void make_room(Recording *recording, bool *is_dropped)
{
    guint kept = recording->kernels->len / 2;
    const RecordedKernel *first_lost = recording->kernels->pdata[kept];
    trace_at(recording->trace, first_lost->item)->launch.body = NULL;
    recording->whole_bytes = sizeof(BinaryMarker);
    keep_whole_kernels(recording, is_dropped);
    for (guint i = 0; i < kept; i++)
        recording->whole_bytes =
            MAX(recording->whole_bytes,
                ((const RecordedKernel *)recording->kernels->pdata[i])->end_offset);
}

bool recording_finish(Recording *recording, int status, GError **error)
{
    g_autofree bool *is_dropped = g_new0(bool, recording->trace->items->len + 1);
    keep_whole_kernels(recording, is_dropped);
    /* Python's workers end in _exit. */
    if (!recording->said_goodbye && status)
        fail_run(&recording->failure, "the program was killed, or ended without cleaning up");
    else if (!recording->said_goodbye && !recording->failure)
        recording_warn(recording, "the process ended without cleaning up; it is taken to be whole, "
                                  "since the command succeeded");
    if (!recording->request->emulation) {
        warn_of_kernels(recording, ran_other_ctas,
                        "ran another number of patched CTAs than their grids have, so their "
                        "accesses are missing or misplaced");
        warn_of_kernels(recording, is_empty, "made no access that was seen");
    }
    drop_noise(recording, is_dropped);
    name_allocations(recording);
    int first_gpu = ordering_settle_gpus(recording);
    if (recording->request->emulation)
        gpu_describe_emulated(recording->trace, recording->request->emulation);
    else
        gpu_describe(recording->trace, first_gpu);
    g_autoptr(Trace) inferred = infer_allocations(recording);
    for (;;) {
        g_autoptr(GError) cause = NULL;
        if (write_items(recording, inferred, is_dropped, &cause))
            return output_file_commit(recording->file, error);
        if (!recording->kernels->len)
            return fail_run(error, "%s", cause->message);
        fail_run(&recording->failure, "%s", cause->message);
        make_room(recording, is_dropped);
    }
}
