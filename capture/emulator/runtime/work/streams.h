/* Streams and events. Work runs in the call that submits it, which is one of the orders that CUDA
 * allows. Only behind a kernel that waits for the host, or for a later kernel, does it queue. */
#pragma once

#include "capture/emulator/runtime/work/graphs.h"

struct Stream {
    uint64_t id; /* 0 for a device's default stream */
    int device, priority;
    bool blocks;
    Graph *capture; /* that it is adding to */
    uint64_t capture_id;
};

struct Event {
    uint64_t id;
    bool is_timed;
    uint64_t record; /* the number of the last, or 0 */
    uint64_t time_ns;
    uint64_t capture; /* the id of the one that it was last recorded in, or 0 */
};

Stream *stream_new(bool blocks, int priority);
void stream_destroy(Stream *stream);

/* What a program's handle means; null if it is no stream's. */
Stream *stream_of(Stream *handle);

/* Whether the null handle means the thread's own stream, as it does in calls that end in _ptsz. */
void stream_use_own_by_default(bool uses_own);

/* Captures the operation, or records and runs it. The second is for a graph's node. */
void stream_submit(Stream *stream, const Operation *operation);
void stream_submit_on(Stream *stream, int device, const Operation *operation);

/* Each tells the recorder that the host has waited. With `only_if_done`, it does not wait. */
CudaError stream_synchronise(Stream *stream, bool only_if_done);
CudaError event_synchronise(const Event *event, bool only_if_done);
void device_synchronise(int device);

/* The same for every device, but unknown to the recorder. */
void streams_drain(void);

void stream_record(Stream *stream, Event *event);
void stream_await(Stream *stream, const Event *event);
void event_destroy(Event *event);

/* The end is also that of the streams which joined it. */
void stream_begin_capture(Stream *stream);
Graph *stream_end_capture(Stream *stream);
