/* The order that CUDA's streams and events put on one program's work. */
#pragma once

#include "models/base/processors.h"
#include "sim/engine/event_queue.h"

/* An item in a stream. Its event runs once all that it follows is done. */
typedef struct {
    Event event;
    const TraceItem *item;
    uint64_t ready_ps;
    uint32_t blockers;
    bool done;
    GSList *followers;
} StreamEntry;

typedef struct {
    EventQueue *queue;
    StreamEntry *stream_zero[MOST_PROCESSORS]; /* each GPU has its own */
    GHashTable *streams;                       /* by number, to the last entry */
    GHashTable *events;                        /* by name, to the last record */
} Streams;

Streams streams_new(EventQueue *queue);
void streams_clear(Streams *streams);

/* The entry needs its event's `run`, its item and `ready_ps`. In stream 0, it joins that of each of
 * the GPUs. It must outlive the streams. */
void streams_add(Streams *streams, StreamEntry *entry, UmsimProcessors gpus);

/* As streams_add, for a caller with an order of its own to add. The entry does not start before the
 * caller has added a blocker and lifted it. `leaders` gets those that it follows. */
void streams_join(Streams *streams, StreamEntry *entry, UmsimProcessors gpus, GPtrArray *leaders);
void stream_entry_follow(StreamEntry *entry, StreamEntry *leader);
void streams_unblock(const Streams *streams, StreamEntry *entry, uint64_t time_ps);

/* Lets those that follow the entry go on. */
void streams_finish(const Streams *streams, StreamEntry *entry, uint64_t time_ps);

/* For an entry that may never have finished. */
void stream_entry_clear(StreamEntry *entry);
