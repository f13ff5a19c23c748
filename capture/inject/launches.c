#include "capture/inject/launches.h"

#include "capture/client/names.h"
#include "capture/client/selection.h"
#include "capture/inject/drain.h"
#include "capture/inject/modules.h"
#include "capture/inject/nvtx.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct Context {
    struct Context *next;
    CUcontext handle;
    _Atomic CUdevice device;
    /* The drain belongs to whoever holds this, from a batch's beginning to its end. */
    pthread_mutex_t batch_lock;
    Drain *drain;
} Context;

typedef struct {
    Context *context;
    Sanitizer_StreamHandle stream;
    bool is_graph;
} Batch;

/* Entries are never removed, so it needs no lock. Every copy's callback comes here, with locks of
 * the driver's that another thread's patching may need. */
static Context *_Atomic contexts;
static _Thread_local Batch batch;

static Context *context_of(CUcontext handle)
{
    for (;;) {
        Context *first = contexts;
        for (Context *context = first; context; context = context->next)
            if (context->handle == handle)
                return context;
        Context *added = malloc(sizeof *added);
        *added =
            (Context){.next = first, .handle = handle, .batch_lock = PTHREAD_MUTEX_INITIALIZER};
        if (atomic_compare_exchange_strong(&contexts, &first, added))
            return added;
        free(added);
    }
}

void launches_add_context(CUcontext context, CUdevice device)
{
    context_of(context)->device = device;
}

/* Its entry stays, emptied, since the handle may be used again. */
void launches_remove_context(CUcontext handle)
{
    Context *context = context_of(handle);
    modules_remove_context(handle);
    if (context->drain)
        drain_free(context->drain);
    context->drain = NULL;
}

/* A CUstream does not tell one thread's default stream from another's, but the API's handle is
 * unique. */
Message message_in_stream(MessageKind kind, CUcontext context, Sanitizer_StreamHandle stream)
{
    Sanitizer_StreamHandle legacy = NULL;
    sanitizerGetStreamHandle(context, NULL, &legacy);
    return (Message){.kind = kind,
                     .device = context_of(context)->device,
                     .stream = stream == legacy ? 0 : (uintptr_t)stream};
}

void batch_begin(CUcontext context, Sanitizer_StreamHandle stream, bool is_graph)
{
    /* A launch that the driver refused may have had no end. */
    batch_end();
    batch = (Batch){context_of(context), stream, is_graph};
    pthread_mutex_lock(&batch.context->batch_lock);
}

static bool can_record(const Sanitizer_LaunchData *launch)
{
    Context *context = batch.context;
    if (launch->context != context->handle ||
        (context->drain && drain_launch_count(context->drain) == RING_SLOTS)) {
        channel_say(MESSAGE_WARNING,
                    "a graph's kernels in other contexts, and past %d, are missing", RING_SLOTS);
        return false;
    }
    if (!context->drain && !channel_is_closed())
        context->drain = drain_new(context->handle, batch.stream);
    return !channel_is_closed();
}

void batch_add(const Sanitizer_LaunchData *launch)
{
    if (!batch.context)
        return;
    uint64_t pc = 0, code_bytes = 0;
    char *name = demangle(launch->functionName);
    bool records = selection_takes_next(name) && can_record(launch);
    modules_suit(launch->module, records);
    /* Without it, PCs are merely not counted from the kernel's start. */
    if (records)
        sanitizerGetFunctionPcAndSize(launch->module, launch->functionName, &pc, &code_bytes);
    Message message = message_in_stream(MESSAGE_LAUNCH, batch.context->handle, batch.stream);
    message.device = launch->device;
    message.context = (uintptr_t)launch->context;
    message.launch.shape = (Shape){{launch->gridDim_x, launch->gridDim_y, launch->gridDim_z},
                                   {launch->blockDim_x, launch->blockDim_y, launch->blockDim_z}};
    message.launch.pc = (uint32_t)pc;
    message.launch.is_recorded = records;
    channel_send_texts(message,
                       (const char *const[]){launch->functionName, name, nvtx_ranges(), NULL});
    free(name);
    Drain *drain = batch.context->drain;
    if (!drain || launch->context != batch.context->handle)
        return;
    if (records)
        drain_add_launch(drain, batch.is_graph ? (uint16_t)launch->gridId : 0);
    /* Every node of a graph may get what its last was given, or keep what an earlier launch was. */
    bool is_needed = drain_launch_count(drain) && !channel_is_closed();
    succeeded(
        sanitizerSetLaunchCallbackData(launch->hLaunch, launch->function, launch->hStream,
                                       is_needed ? drain_argument(drain, batch.is_graph) : NULL),
        "preparing a launch");
}

void batch_end(void)
{
    Context *context = batch.context;
    if (!context)
        return;
    if (context->drain && drain_launch_count(context->drain))
        drain_finish(context->drain, batch.stream, batch.is_graph);
    batch = (Batch){0};
    pthread_mutex_unlock(&context->batch_lock);
}
