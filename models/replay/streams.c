#include "models/replay/streams.h"

Streams streams_new(EventQueue *queue)
{
    return (Streams){.queue = queue,
                     .streams = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
                     .events = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
}

void streams_clear(Streams *streams)
{
    g_hash_table_unref(streams->streams);
    g_hash_table_unref(streams->events);
}

void stream_entry_follow(StreamEntry *entry, StreamEntry *leader)
{
    if (leader && !leader->done && !(leader->followers && leader->followers->data == entry)) {
        leader->followers = g_slist_prepend(leader->followers, entry);
        entry->blockers++;
    }
}

static void follow(StreamEntry *entry, StreamEntry *leader, GPtrArray *leaders)
{
    stream_entry_follow(entry, leader);
    if (leader && leaders)
        g_ptr_array_add(leaders, leader);
}

void streams_join(Streams *streams, StreamEntry *entry, UmsimProcessors gpus, GPtrArray *leaders)
{
    const TraceItem *item = entry->item;
    if (item->stream) {
        follow(entry, g_hash_table_lookup(streams->streams, &item->stream), leaders);
        g_hash_table_insert(streams->streams, g_memdup2(&item->stream, sizeof item->stream), entry);
    }
    UMSIM_FOR_EACH_PROCESSOR (gpu, item->stream ? 0 : gpus) {
        follow(entry, streams->stream_zero[gpu], leaders);
        streams->stream_zero[gpu] = entry;
    }
    if (item->kind == ITEM_AWAIT)
        follow(entry, g_hash_table_lookup(streams->events, item->name), leaders);
    if (item->kind == ITEM_RECORD)
        g_hash_table_insert(streams->events, g_strdup(item->name), entry);
}

void streams_add(Streams *streams, StreamEntry *entry, UmsimProcessors gpus)
{
    streams_join(streams, entry, gpus, NULL);
    if (!entry->blockers)
        event_schedule(streams->queue, &entry->event, entry->ready_ps);
}

void streams_unblock(const Streams *streams, StreamEntry *entry, uint64_t time_ps)
{
    entry->ready_ps = MAX(entry->ready_ps, time_ps);
    if (!--entry->blockers)
        event_schedule(streams->queue, &entry->event, entry->ready_ps);
}

void streams_finish(const Streams *streams, StreamEntry *entry, uint64_t time_ps)
{
    entry->done = true;
    entry->followers = g_slist_reverse(entry->followers);
    for (GSList *link = entry->followers; link; link = link->next)
        streams_unblock(streams, link->data, time_ps);
    stream_entry_clear(entry);
}

void stream_entry_clear(StreamEntry *entry)
{
    g_slist_free(g_steal_pointer(&entry->followers));
}
