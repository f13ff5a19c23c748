#include "capture/record/ordering.h"

/* The event by which a default stream and a blocking one wait for each other. */
#define ORDERING_EVENT "default"

typedef struct {
    uint64_t number; /* 0 for a device's default stream */
    int device;
    bool blocks;        /* it is ordered with the default stream */
    uint64_t last_item; /* counting those of all streams */
} Stream;

struct Ordering {
    GHashTable *created, *events;
    Stream defaults[TRACE_MOST_GPUS], of_host;
    GPtrArray *busy; /* those with work that the host has not waited for */
    uint64_t numbers, items;
};

Ordering *ordering_new(void)
{
    Ordering *ordering = g_new0(Ordering, 1);
    ordering->created = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    ordering->events = g_hash_table_new(NULL, NULL);
    ordering->busy = g_ptr_array_new();
    return ordering;
}

void ordering_free(Ordering *ordering)
{
    g_ptr_array_unref(ordering->busy);
    g_hash_table_unref(ordering->events);
    g_hash_table_unref(ordering->created);
    g_free(ordering);
}

/* A handle may be used again, while the work of the stream that had it goes on. */
static Stream *add_stream(Ordering *ordering, const Message *message, bool blocks)
{
    void *handle = GSIZE_TO_POINTER(message->stream);
    Stream *old = g_hash_table_lookup(ordering->created, handle);
    if (old && g_hash_table_steal(ordering->created, handle))
        g_hash_table_insert(ordering->created, old, old);
    Stream *stream =
        g_memdup2(&(Stream){++ordering->numbers, message->device, blocks, 0}, sizeof *stream);
    g_hash_table_insert(ordering->created, handle, stream);
    return stream;
}

/* A stream that the program did not create is a thread's default one, which blocks. */
static Stream *stream_of(Ordering *ordering, const Message *message)
{
    Stream *stream = &ordering->defaults[CLAMP(message->device, 0, TRACE_MOST_GPUS - 1)];
    if (message->stream &&
        !(stream = g_hash_table_lookup(ordering->created, GSIZE_TO_POINTER(message->stream))))
        stream = add_stream(ordering, message, true);
    stream->device = message->device;
    return stream;
}

static Stream *stream_of_host(Ordering *ordering)
{
    ordering->of_host.number =
        ordering->of_host.number ? ordering->of_host.number : ++ordering->numbers;
    ordering->of_host.device = NO_GPU;
    return &ordering->of_host;
}

/* Every item keeps its device until the GPUs are settled. */
static size_t add_in(Recording *recording, TraceItem item, Stream *stream)
{
    Ordering *ordering = recording->ordering;
    item.stream = stream->number;
    item.has_stream = stream->number || item.kind == ITEM_HOST || item.kind == ITEM_SYNC;
    item.gpu = stream->device;
    if (item.kind == ITEM_SYNC)
        g_ptr_array_remove(ordering->busy, stream);
    else if (!g_ptr_array_find(ordering->busy, stream, NULL))
        g_ptr_array_add(ordering->busy, stream);
    return recording_add(recording, &item);
}

static TraceItem event_item(ItemKind kind, const char *name)
{
    TraceItem item = trace_item(kind);
    item.name = name;
    return item;
}

/* Whether work in `stream` waits for that of `other`. */
static bool follows(const Stream *stream, const Stream *other)
{
    return stream == other || (stream->device == other->device &&
                               (stream->number ? stream->blocks && !other->number : other->blocks));
}

/* CUDA orders a device's default stream with its blocking ones. A trace needs events for that. */
static void order_after_others(Recording *recording, Stream *stream)
{
    Ordering *ordering = recording->ordering;
    for (guint i = 0; i < ordering->busy->len; i++) {
        Stream *other = ordering->busy->pdata[i];
        if (other != stream && follows(stream, other) && other->last_item > stream->last_item) {
            add_in(recording, event_item(ITEM_RECORD, ORDERING_EVENT), other);
            add_in(recording, event_item(ITEM_AWAIT, ORDERING_EVENT), stream);
        }
    }
    stream->last_item = ++ordering->items;
}

size_t ordering_add(Recording *recording, TraceItem item, const Message *message)
{
    Stream *stream = stream_of(recording->ordering, message);
    order_after_others(recording, stream);
    return add_in(recording, item, stream);
}

/* With no `stream`, for all of the device's. */
static bool awaits(const Stream *stream, int device, const Stream *other)
{
    return stream ? other == stream || (!stream->number && follows(stream, other))
                  : other->device == device;
}

static bool awaits_all(const Ordering *ordering, const Stream *stream, int device)
{
    for (guint i = 0; i < ordering->busy->len; i++)
        if (!awaits(stream, device, ordering->busy->pdata[i]))
            return false;
    return true;
}

/* Where the host waits for several streams and no others are busy, one plain `sync` says it. */
static void synchronise(Recording *recording, const Stream *stream, int device)
{
    GPtrArray *busy = recording->ordering->busy;
    TraceItem sync = trace_item(ITEM_SYNC);
    if (busy->len > (stream != NULL) && awaits_all(recording->ordering, stream, device)) {
        recording_add(recording, &sync);
        g_ptr_array_set_size(busy, 0);
    }
    for (guint i = 0; i < busy->len;)
        if (awaits(stream, device, busy->pdata[i]))
            add_in(recording, sync, busy->pdata[i]);
        else
            i++;
}

/* A `host` that names no stream waits for them all. */
void ordering_add_awaited(Recording *recording, TraceItem item, const Message *message)
{
    Stream *stream = stream_of(recording->ordering, message);
    if (awaits_all(recording->ordering, stream, stream->device)) {
        recording_add(recording, &item);
        g_ptr_array_set_size(recording->ordering->busy, 0);
    } else {
        ordering_add(recording, item, message);
        synchronise(recording, stream, stream->device);
    }
}

void ordering_add_to_host(Recording *recording, TraceItem item)
{
    if (recording->ordering->busy->len)
        add_in(recording, item, stream_of_host(recording->ordering));
    else
        recording_add(recording, &item);
}

void ordering_await_host(Recording *recording)
{
    synchronise(recording, &recording->ordering->of_host, NO_GPU);
}

/* The host waits for an event by way of its own stream. */
static void add_event(Recording *recording, const Message *message)
{
    GHashTable *events = recording->ordering->events;
    void *handle = GSIZE_TO_POINTER(message->event);
    if (message->kind == MESSAGE_RECORD && !g_hash_table_contains(events, handle))
        g_hash_table_insert(events, handle, GUINT_TO_POINTER(g_hash_table_size(events) + 1));
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(events, handle));
    g_autofree char *name = g_strdup_printf("e%u", number);
    TraceItem item = event_item(message->kind == MESSAGE_RECORD ? ITEM_RECORD : ITEM_AWAIT, name);
    if (number && message->kind != MESSAGE_SYNC_EVENT) {
        ordering_add(recording, item, message);
    } else if (number && recording->ordering->busy->len) {
        add_in(recording, item, stream_of_host(recording->ordering));
        ordering_await_host(recording);
    }
}

void ordering_hear(Recording *recording, const Message *message)
{
    if (message->kind == MESSAGE_STREAM)
        add_stream(recording->ordering, message, message->stream_blocks);
    else if (message->kind == MESSAGE_SYNC_STREAM)
        synchronise(recording, stream_of(recording->ordering, message), message->device);
    else if (message->kind == MESSAGE_SYNC_DEVICE)
        synchronise(recording, NULL, message->device);
    else
        add_event(recording, message);
}

static bool can_name_gpu(const TraceItem *item)
{
    return item->kind != ITEM_HOST && item->kind != ITEM_PREFETCH && item->kind != ITEM_DISCARD &&
           (!item->stream || item->kind < ITEM_SYNC);
}

/* A `host`, `prefetch` or `discard` in stream 0 would be in that of every GPU. So with several, a
 * default stream that has one gets a number of its own. */
int ordering_settle_gpus(Recording *recording)
{
    Trace *trace = recording->trace;
    uint64_t used = 0, numbers[TRACE_MOST_GPUS] = {0};
    for (guint i = 0; i < recording->allocations->len; i++) {
        const RecordedAllocation *allocation = recording->allocations->pdata[i];
        if (allocation->origin == ORIGIN_DEVICE && allocation->item != NO_ITEM &&
            allocation->device >= 0)
            used |= UINT64_C(1) << allocation->device;
    }
    for (size_t i = 0; i < trace->items->len; i++) {
        const TraceItem *item = trace_at(trace, i);
        int gpu = item->kind == ITEM_KERNEL ? item->gpu : item->place;
        used |= gpu >= 0 ? UINT64_C(1) << gpu : 0;
        if (item->gpu >= 0 && !item->stream && !can_name_gpu(item) && !numbers[item->gpu])
            numbers[item->gpu] = ++recording->ordering->numbers;
    }
    bool has_several = used & (used - 1);
    for (size_t i = 0; i < trace->items->len; i++) {
        TraceItem *item = trace_at(trace, i);
        if (has_several && item->gpu >= 0 && item->kind != ITEM_ALLOC && !item->stream)
            item->has_stream |= (item->stream = numbers[item->gpu]) != 0;
        item->gpu = has_several && can_name_gpu(item) ? item->gpu : NO_GPU;
        item->place = has_several ? item->place : MIN(item->place, 0);
    }
    return used ? __builtin_ctzll(used) : 0;
}
