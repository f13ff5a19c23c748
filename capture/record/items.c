/* Copies, hints and synchronisation, as items in the trace's streams. */
#include "capture/record/recording.h"

/* Rows closer than this lie in the same pages as one range would. */
enum { PAGE_BYTES = 4096 };
enum { BLOCKS = 1, STREAM_NUMBER_SHIFT = 1 };
/* CUmem_advise counts from 1, with each advice followed by its undoing. */
enum { FIRST_ADVICE = 1, LAST_ADVICE = 6 };

size_t items_add(Recording *recording, const TraceItem *item)
{
    g_autoptr(GError) cause = NULL;
    /* With room for the allocations that are inferred at the end. */
    if (recording->trace->items->len >= TRACE_MOST_ITEMS / 2)
        fail_run(&recording->failure, "the program passed the limit of %d items",
                 TRACE_MOST_ITEMS / 2);
    else if (!trace_item_check(item, &cause))
        fail_run(&recording->failure, "a trace cannot hold what the program did: %s",
                 cause->message);
    if (recording->failure)
        return NO_ITEM;
    trace_add(recording->trace, item);
    return recording->trace->items->len - 1;
}

static void note_synchronised(Recording *recording)
{
    recording->is_synchronised = true;
    recording->has_default_work = recording->has_blocking_work = false;
}

static void synchronise(Recording *recording)
{
    TraceItem sync = trace_item(ITEM_SYNC);
    if (!recording->is_synchronised)
        items_add(recording, &sync);
    note_synchronised(recording);
}

/* A stream that the program did not create is a default one. */
static gsize stream_of(const Recording *recording, uint64_t handle)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(recording->streams, GSIZE_TO_POINTER(handle)));
}

static void put_in_stream(const Recording *recording, TraceItem *item, const Message *message)
{
    item->stream = stream_of(recording, message->stream) >> STREAM_NUMBER_SHIFT;
    item->has_stream = item->stream != 0;
    if (item->kind != ITEM_HOST && item->kind != ITEM_PREFETCH &&
        (!item->stream || item->kind < ITEM_SYNC))
        item->gpu = message->device;
}

/* CUDA orders the default stream with blocking ones. A trace does not, so a sync stands in. */
size_t items_add_in_stream(Recording *recording, TraceItem item, const Message *message)
{
    gsize stream = stream_of(recording, message->stream);
    if (stream ? stream & BLOCKS && recording->has_default_work : recording->has_blocking_work)
        synchronise(recording);
    recording->has_default_work |= !stream;
    recording->has_blocking_work |= (stream & BLOCKS) != 0;
    recording->is_synchronised = false;
    put_in_stream(recording, &item, message);
    return items_add(recording, &item);
}

static bool is_on_gpu(const Recording *recording, uint64_t address)
{
    RecordedAllocation *allocation = allocation_at(recording, address);
    if (!allocation || allocation->item == NO_ITEM || allocation->kind == MEMORY_PINNED ||
        allocation->kind == MEMORY_SYSTEM)
        return false;
    return allocation->is_used = true;
}

static void add_row(Recording *recording, const Message *message, AddressRange target,
                    AddressRange source)
{
    bool to_gpu = is_on_gpu(recording, target.address);
    bool from_gpu = message->kind == MESSAGE_COPY && is_on_gpu(recording, source.address);
    if (!target.bytes || (!to_gpu && !from_gpu))
        return;
    TraceItem item = trace_item(message->kind == MESSAGE_FILL ? ITEM_FILL
                                : to_gpu && from_gpu          ? ITEM_COPY
                                                              : ITEM_HOST);
    if (item.kind == ITEM_HOST) {
        item.host = (HostAccess){to_gpu ? &target : &source, 1, 1, 0, to_gpu};
    } else {
        item.range = target;
        item.copy_source = source.address;
    }
    if (item.kind == ITEM_HOST && !message->copy.is_asynchronous) {
        items_add(recording, &item);
        note_synchronised(recording);
        return;
    }
    size_t index = items_add_in_stream(recording, item, message);
    if (index != NO_ITEM)
        trace_at(recording->trace, index)->has_stream |= item.kind == ITEM_HOST;
}

static void add_rows(Recording *recording, const Message *message)
{
    Rows target = message->copy.target, source = message->copy.source;
    uint64_t rows = message->copy.rows, bytes = message->copy.row_bytes;
    bool to_gpu = is_on_gpu(recording, target.address);
    bool from_gpu = message->kind == MESSAGE_COPY && is_on_gpu(recording, source.address);
    uint64_t pitch = to_gpu ? target.pitch_bytes : source.pitch_bytes;
    if (pitch - bytes < PAGE_BYTES && (!to_gpu || !from_gpu || source.pitch_bytes == pitch)) {
        bytes += (rows - 1) * pitch;
        rows = 1;
    }
    for (uint64_t row = 0; (to_gpu || from_gpu) && row < rows && !recording->failure; row++)
        add_row(recording, message,
                (AddressRange){target.address + row * target.pitch_bytes, bytes},
                (AddressRange){source.address + row * source.pitch_bytes, bytes});
}

static void add_hint(Recording *recording, const Message *message)
{
    static const AdviceKind kinds[] = {ADVICE_READ_MOSTLY, ADVICE_PREFERRED, ADVICE_ACCESSED_BY};
    uint32_t advice = message->range.advice;
    TraceItem item = trace_item(message->kind == MESSAGE_ADVISE ? ITEM_ADVISE : ITEM_PREFETCH);
    item.range = (AddressRange){message->range.address, message->range.bytes};
    if (!item.range.bytes ||
        (item.kind == ITEM_ADVISE && (advice < FIRST_ADVICE || advice > LAST_ADVICE)))
        return;
    if (item.kind == ITEM_ADVISE) {
        item.advice.kind = kinds[(advice - FIRST_ADVICE) / 2];
        item.advice.unset = (advice - FIRST_ADVICE) % 2;
    }
    /* CUDA ignores the place of these. */
    if (item.kind == ITEM_PREFETCH || item.advice.kind == ADVICE_ACCESSED_BY ||
        (item.advice.kind == ADVICE_PREFERRED && !item.advice.unset))
        item.place = MAX(message->device, PLACE_CPU);
    if (item.kind == ITEM_ADVISE)
        items_add(recording, &item);
    else
        items_add_in_stream(recording, item, message);
}

/* The host waits for an event by way of a stream that does nothing else. */
static void add_event(Recording *recording, const Message *message)
{
    void *handle = GSIZE_TO_POINTER(message->event);
    if (message->kind == MESSAGE_RECORD && !g_hash_table_contains(recording->events, handle))
        g_hash_table_insert(recording->events, handle,
                            GUINT_TO_POINTER(g_hash_table_size(recording->events) + 1));
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(recording->events, handle));
    g_autofree char *name = g_strdup_printf("e%u", number);
    TraceItem item = trace_item(message->kind == MESSAGE_RECORD ? ITEM_RECORD : ITEM_AWAIT),
              sync = trace_item(ITEM_SYNC);
    item.name = name;
    if (number && message->kind != MESSAGE_SYNC_EVENT) {
        items_add_in_stream(recording, item, message);
    } else if (number) {
        item.has_stream = sync.has_stream = true;
        item.stream = sync.stream = ++recording->stream_count;
        items_add(recording, &item);
        items_add(recording, &sync);
    }
}

static void synchronise_stream(Recording *recording, const Message *message)
{
    TraceItem sync = trace_item(ITEM_SYNC);
    put_in_stream(recording, &sync, message);
    if (!sync.stream && recording->has_blocking_work)
        synchronise(recording);
    sync.has_stream = true;
    if (!recording->is_synchronised)
        items_add(recording, &sync);
}

void items_hear(Recording *recording, const Message *message)
{
    if (message->kind == MESSAGE_COPY || message->kind == MESSAGE_FILL)
        add_rows(recording, message);
    else if (message->kind == MESSAGE_ADVISE || message->kind == MESSAGE_PREFETCH)
        add_hint(recording, message);
    else if (message->kind == MESSAGE_STREAM)
        g_hash_table_insert(recording->streams, GSIZE_TO_POINTER(message->stream),
                            GSIZE_TO_POINTER(++recording->stream_count << STREAM_NUMBER_SHIFT |
                                             message->stream_blocks));
    else if (message->kind == MESSAGE_SYNC_STREAM)
        synchronise_stream(recording, message);
    else if (message->kind == MESSAGE_SYNC_ALL)
        synchronise(recording);
    else
        add_event(recording, message);
}
