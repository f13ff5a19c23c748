#include "capture/emulator/runtime/work/streams.h"

#include "capture/client/quiet_thread.h"
#include "capture/emulator/runtime/memory/touches.h"
#include "capture/emulator/runtime/work/launches.h"
#include "capture/emulator/runtime/work/transfers.h"

enum { RETRY_US = 1000, ANY_DEVICE = -1 };

/* Another thread may take this long to bring what a spinning kernel waits for. */
#define PATIENCE_US (20 * G_USEC_PER_SEC)

typedef struct {
    Stream stream;
    Operation operation;
    RunningKernel *kernel;
    Event *recorded;
    uint64_t record, awaited_record;
    bool is_running, has_stalled;
} Work;

static GHashTable *streams;
static GQueue queued = G_QUEUE_INIT;
static uint64_t now_ns, records;
static bool has_retrying_thread;
static _Thread_local bool uses_own_by_default;

Stream *stream_new(bool blocks, int priority)
{
    static uint64_t ids;
    Stream *stream =
        g_memdup2(&(Stream){++ids, current_device(), priority, blocks, NULL, 0}, sizeof *stream);
    streams = streams ? streams : g_hash_table_new_full(NULL, NULL, g_free, NULL);
    g_hash_table_add(streams, stream);
    session_send((Message){.kind = MESSAGE_STREAM,
                           .device = stream->device,
                           .stream = stream->id,
                           .stream_blocks = blocks});
    return stream;
}

void stream_destroy(Stream *stream)
{
    g_hash_table_remove(streams, stream);
}

Stream *stream_of(Stream *handle)
{
    static Stream defaults[MOST_DEVICES];
    static _Thread_local Stream *own[MOST_DEVICES];
    int device = current_device();
    if (handle == STREAM_PER_THREAD || (!handle && uses_own_by_default))
        return own[device] = own[device] ? own[device] : stream_new(true, 0);
    if (handle && handle != STREAM_LEGACY)
        return streams ? g_hash_table_lookup(streams, handle) : NULL;
    defaults[device].device = device;
    return &defaults[device];
}

void stream_use_own_by_default(bool uses_own)
{
    uses_own_by_default = uses_own;
}

static bool are_ordered(const Stream *one, const Stream *other)
{
    return one->device == other->device &&
           (one->id == other->id || (!one->id && other->blocks) || (!other->id && one->blocks));
}

static bool must_wait(const GList *link)
{
    const Work *work = link->data;
    for (link = link->prev; link; link = link->prev) {
        const Work *earlier = link->data;
        if (are_ordered(&earlier->stream, &work->stream) ||
            (earlier->record && earlier->record == work->awaited_record))
            return true;
    }
    return work->is_running;
}

/* False if it is a kernel that has stalled. */
static bool run(Work *work)
{
    const HostCall *call = &work->operation.call;
    OperationKind kind = work->operation.kind;
    if (kind == OPERATION_LAUNCH)
        return launch_run(work->kernel, &now_ns);
    if (kind == OPERATION_COPY || kind == OPERATION_FILL)
        now_ns += transfer_run(&work->operation);
    if (work->recorded)
        work->recorded->time_ns = now_ns;
    if (kind == OPERATION_CALL_HOST) {
        session_show_prints();
        unsigned depth = session_leave();
        if (call->function)
            call->function(call->user);
        else
            call->callback(call->handle, CUDA_SUCCESS, call->user);
        session_return(depth);
    }
    return true;
}

static void run_queued(void);

/* A program may wait for a stalled kernel without any call, by polling memory itself. */
static void *retry(void *unused G_GNUC_UNUSED)
{
    HOLD_SESSION;
    for (; queued.length; run_queued())
        session_pause(RETRY_US);
    has_retrying_thread = false;
    return NULL;
}

static void run_queued(void)
{
    for (GList *link = queued.head, *next; link; link = next) {
        Work *work = link->data;
        next = link->next;
        if (must_wait(link))
            continue;
        work->is_running = true;
        work->has_stalled = !run(work);
        work->is_running = false;
        next = link->next;
        if (!work->has_stalled) {
            operation_clear(&work->operation);
            g_free(work);
            g_queue_delete_link(&queued, link);
        }
    }
    pthread_t thread;
    if (queued.length && !has_retrying_thread &&
        (has_retrying_thread = start_quiet_thread(&thread, retry, NULL)))
        pthread_detach(thread);
}

static void enqueue(Work work)
{
    g_queue_push_tail(&queued, g_memdup2(&work, sizeof work));
    run_queued();
}

static bool program_has_several_threads(void)
{
    g_autoptr(GDir) threads = g_dir_open("/proc/self/task", 0, NULL);
    unsigned count = 0;
    while (threads && g_dir_read_name(threads))
        count++;
    return count > 1U + has_retrying_thread;
}

/* The first of the stalled kernels, if all of them spin. */
static const RunningKernel *spinning_kernel(void)
{
    const RunningKernel *first = NULL;
    for (const GList *link = queued.tail; link; link = link->prev) {
        const Work *work = link->data;
        if (work->is_running || (work->has_stalled && !launch_spins(work->kernel)))
            return NULL;
        first = work->has_stalled ? work->kernel : first;
    }
    return first;
}

/* What the host can wait for: a stream, a record, or else a device. */
typedef struct {
    const Stream *stream;
    uint64_t record;
    int device;
} Awaited;

static bool is_done(Awaited awaited)
{
    for (const GList *link = queued.head; link; link = link->next) {
        const Work *work = link->data;
        if (awaited.stream ? are_ordered(&work->stream, awaited.stream) &&
                                 (!awaited.stream->id || work->stream.id)
            : awaited.record
                ? work->record == awaited.record
                : awaited.device == ANY_DEVICE || work->stream.device == awaited.device)
            return false;
    }
    return true;
}

/* The CPU's next accesses count anew, since the work that it has waited for may have taken pages.
 */
static void await(Awaited awaited)
{
    for (int64_t spinning_since_us = 0; !is_done(awaited); run_queued()) {
        const RunningKernel *spinning = spinning_kernel();
        spinning_since_us = !spinning           ? 0
                            : spinning_since_us ? spinning_since_us
                                                : g_get_monotonic_time();
        if (spinning && (!program_has_several_threads() ||
                         g_get_monotonic_time() - spinning_since_us > PATIENCE_US))
            launch_fail_spinning(spinning);
        session_pause(spinning ? RETRY_US : 0);
    }
    session_show_prints();
    touches_protect_again();
}

static Message message_in(const Stream *stream, MessageKind kind)
{
    return (Message){.kind = kind, .device = stream->device, .stream = stream->id};
}

void stream_submit_on(Stream *stream, int device, const Operation *operation)
{
    if (stream->capture) {
        GPtrArray *nodes = stream->capture->nodes;
        graph_add(stream->capture, operation, device,
                  nodes->len ? (Node **)nodes->pdata + nodes->len - 1 : NULL, nodes->len > 0);
        return;
    }
    Work work = {.stream = *stream, .operation = operation_copy(operation)};
    Message where = message_in(stream, MESSAGE_PREFETCH);
    bool is_transfer = operation->kind == OPERATION_COPY || operation->kind == OPERATION_FILL;
    where.device = device;
    if (operation->kind == OPERATION_LAUNCH) {
        session_show_prints();
        work.kernel = launch_announce(&operation->launch, where, now_ns);
    } else if (is_transfer) {
        transfer_announce(operation, where);
    } else if (operation->kind == OPERATION_PREFETCH || operation->kind == OPERATION_DISCARD) {
        where.kind = operation->kind == OPERATION_DISCARD ? MESSAGE_DISCARD : MESSAGE_PREFETCH;
        where.hint = operation->prefetch;
        session_send(where);
    } else if (operation->kind == OPERATION_CALL_HOST) {
        /* The trace has one host thread, which must wait before it makes the function's accesses.
         */
        session_send(message_in(stream, MESSAGE_SYNC_STREAM));
    }
    touches_protect_again();
    enqueue(work);
    if (is_transfer && (operation->transfer.is_awaited || transfer_uses_pageable_memory(operation)))
        await((Awaited){.stream = &work.stream});
}

void stream_submit(Stream *stream, const Operation *operation)
{
    stream_submit_on(stream, stream->device, operation);
}

static CudaError synchronise(Awaited awaited, bool only_if_done, Message message)
{
    run_queued();
    if (only_if_done && !is_done(awaited))
        return CUDA_NOT_READY;
    await(awaited);
    session_send(message);
    return CUDA_SUCCESS;
}

CudaError stream_synchronise(Stream *stream, bool only_if_done)
{
    Stream awaited = *stream;
    return stream->capture ? CUDA_CAPTURE_UNSUPPORTED
                           : synchronise((Awaited){.stream = &awaited}, only_if_done,
                                         message_in(stream, MESSAGE_SYNC_STREAM));
}

CudaError event_synchronise(const Event *event, bool only_if_done)
{
    return event->record ? synchronise((Awaited){.record = event->record}, only_if_done,
                                       (Message){.kind = MESSAGE_SYNC_EVENT, .event = event->id})
                         : CUDA_SUCCESS;
}

void device_synchronise(int device)
{
    synchronise((Awaited){.device = device}, false,
                (Message){.kind = MESSAGE_SYNC_DEVICE, .device = device});
}

void streams_drain(void)
{
    await((Awaited){.device = ANY_DEVICE});
}

static void send_event(const Stream *stream, const Event *event, MessageKind kind)
{
    Message message = message_in(stream, kind);
    message.event = event->id;
    session_send(message);
}

void stream_record(Stream *stream, Event *event)
{
    if ((event->capture = stream->capture ? stream->capture_id : 0))
        return;
    send_event(stream, event, MESSAGE_RECORD);
    enqueue((Work){.stream = *stream, .recorded = event, .record = event->record = ++records});
}

static gboolean is_in_capture(void *stream, void *unused G_GNUC_UNUSED, void *id)
{
    return ((const Stream *)stream)->capture &&
           ((const Stream *)stream)->capture_id == GPOINTER_TO_SIZE(id);
}

/* A captured graph's nodes form one chain, so a stream that joins it needs no edge. */
void stream_await(Stream *stream, const Event *event)
{
    const Stream *capturing =
        event->capture && !stream->capture
            ? g_hash_table_find(streams, is_in_capture, GSIZE_TO_POINTER(event->capture))
            : NULL;
    if (capturing) {
        stream->capture = capturing->capture;
        stream->capture_id = capturing->capture_id;
    }
    if (stream->capture || !event->record)
        return;
    send_event(stream, event, MESSAGE_AWAIT);
    enqueue((Work){.stream = *stream, .awaited_record = event->record});
}

void event_destroy(Event *event)
{
    for (GList *link = queued.head; link; link = link->next) {
        Work *work = link->data;
        work->recorded = work->recorded == event ? NULL : work->recorded;
    }
    g_free(event);
}

void stream_begin_capture(Stream *stream)
{
    static uint64_t ids;
    stream->capture = graph_new();
    stream->capture_id = ++ids;
}

Graph *stream_end_capture(Stream *stream)
{
    Graph *graph = stream->capture;
    for (Stream *each;
         (each = g_hash_table_find(streams, is_in_capture, GSIZE_TO_POINTER(stream->capture_id)));)
        each->capture = NULL;
    return graph;
}

/* By now the program's own exit handlers have run. */
__attribute__((destructor)) static void leave(void)
{
    if (channel_is_closed())
        return;
    HOLD_SESSION;
    streams_drain();
    session_send_touches();
    channel_say_goodbye();
}
