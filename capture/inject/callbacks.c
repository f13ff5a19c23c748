/* Turns the Sanitizer API's callbacks into messages. */
#include "capture/client/names.h"
#include "capture/client/selection.h"
#include "capture/inject/launches.h"
#include "capture/inject/modules.h"
#include "capture/inject/nvtx.h"

#include <stdlib.h>

#include <generated_cuda_meta.h>

/* A graph's own callbacks tell of its nodes; cuMemMap's tell of its range. */
static _Thread_local Sanitizer_StreamHandle graph_stream;
static _Thread_local bool is_in_graph, is_mapping;

static Message in_stream(MessageKind kind, CUcontext context, Sanitizer_StreamHandle stream)
{
    return message_in_stream(kind, context, is_in_graph ? graph_stream : stream);
}

/* For a stream as a driver call names it. */
static Message in_named_stream(MessageKind kind, CUcontext context, CUstream stream,
                               bool is_per_thread)
{
    Sanitizer_StreamHandle handle = NULL;
    sanitizerGetStreamHandle(context, !stream && is_per_thread ? CU_STREAM_PER_THREAD : stream,
                             &handle);
    return in_stream(kind, context, handle);
}

static Origin origin_of(const Sanitizer_ResourceMemoryData *memory, Origin usual)
{
    if (memory->flags & SANITIZER_MEMORY_FLAG_CG_RUNTIME)
        return ORIGIN_GRID_BARRIER;
    if (memory->flags & SANITIZER_MEMORY_FLAG_CNP) {
        channel_say(MESSAGE_WARNING,
                    "the program may launch kernels from the device; their accesses are missing");
        return ORIGIN_RUNTIME;
    }
    if (memory->flags & SANITIZER_MEMORY_FLAG_MANAGED)
        return ORIGIN_MANAGED;
    if (memory->flags & (SANITIZER_MEMORY_FLAG_HOST_PINNED | SANITIZER_MEMORY_FLAG_HOST_MAPPED))
        return ORIGIN_PINNED;
    return memory->flags & SANITIZER_MEMORY_FLAG_MODULE ? ORIGIN_MODULE : usual;
}

static void on_allocation(const Sanitizer_ResourceMemoryData *memory, Origin usual)
{
    if (!is_mapping)
        send_allocation(
            (Message){.device = memory->flags & SANITIZER_MEMORY_FLAG_PEER ? memory->sourceDevice
                                                                           : memory->device,
                      .range = {memory->address, memory->size, origin_of(memory, usual)}},
            nvtx_ranges());
}

static void on_resource(Sanitizer_CallbackId id, const void *data)
{
    const Sanitizer_ResourceContextData *context = data;
    const Sanitizer_ResourceModuleData *module = data;
    const Sanitizer_ResourceMemoryData *memory = data;
    switch (id) {
    case SANITIZER_CBID_RESOURCE_CONTEXT_CREATION_FINISHED:
        launches_add_context(context->context, context->device);
        break;
    case SANITIZER_CBID_RESOURCE_CONTEXT_DESTROY_STARTING:
        launches_remove_context(context->context);
        break;
    case SANITIZER_CBID_RESOURCE_MODULE_LOADED:
        modules_add(module->context, module->module);
        break;
    case SANITIZER_CBID_RESOURCE_MODULE_UNLOAD_STARTING:
        modules_remove(module->module);
        break;
    case SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_ALLOC:
        on_allocation(memory, ORIGIN_DEVICE);
        break;
    case SANITIZER_CBID_RESOURCE_HOST_MEMORY_ALLOC:
        on_allocation(memory, ORIGIN_PINNED);
        break;
    case SANITIZER_CBID_RESOURCE_MEMORY_ALLOC_ASYNC:
        on_allocation(memory, ORIGIN_POOL);
        break;
    case SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_FREE:
    case SANITIZER_CBID_RESOURCE_HOST_MEMORY_FREE:
    case SANITIZER_CBID_RESOURCE_MEMORY_FREE_ASYNC:
        /* A peer's loss of access frees nothing. */
        if (!(memory->flags & SANITIZER_MEMORY_FLAG_PEER))
            channel_send((Message){.kind = MESSAGE_FREE, .range = {memory->address, .bytes = 1}},
                         NULL, 0);
        break;
    default:
        break;
    }
}

static void on_copy(const Sanitizer_MemcpyData *copy)
{
    Message message = in_stream(MESSAGE_COPY, copy->apiContext, copy->hApiStream);
    message.copy.rows = (copy->height ? copy->height : 1) * (copy->depth ? copy->depth : 1);
    message.copy.row_bytes = message.copy.rows > 1 ? copy->width : copy->size;
    message.copy.target = (Rows){copy->dstAddress, copy->dstPitch};
    message.copy.source = (Rows){copy->srcAddress, copy->srcPitch};
    message.copy.is_asynchronous = copy->isAsync || is_in_graph;
    channel_send(message, NULL, 0);
}

/* The width counts elements, as that of a memset node does. */
static void on_fill(const Sanitizer_MemsetData *fill)
{
    Message message = in_stream(MESSAGE_FILL, fill->context, fill->hStream);
    message.copy.rows = fill->height ? fill->height : 1;
    message.copy.row_bytes = fill->width * (fill->elementSize ? fill->elementSize : 1);
    message.copy.target = (Rows){fill->address, fill->pitch};
    channel_send(message, NULL, 0);
}

/* A node that frees is passed over: the graph's kernels have yet to run. */
static void on_node(const Sanitizer_GraphNodeLaunchData *node)
{
    if (node->nodeType == CU_GRAPH_NODE_TYPE_KERNEL)
        batch_add(&node->launchData);
    else if (node->nodeType == CU_GRAPH_NODE_TYPE_MEMCPY)
        on_copy(&node->memcpyData);
    else if (node->nodeType == CU_GRAPH_NODE_TYPE_MEMSET)
        on_fill(&node->memsetData);
    else if (node->nodeType == CU_GRAPH_NODE_TYPE_MEM_ALLOC)
        on_allocation(&node->memAllocData, ORIGIN_POOL);
    else if (node->nodeType == CU_GRAPH_NODE_TYPE_GRAPH ||
             node->nodeType > CU_GRAPH_NODE_TYPE_MEM_FREE)
        channel_say(MESSAGE_WARNING, "a graph has conditional, child or other nodes that are not "
                                     "followed; their work may be missing");
}

static void on_graph(Sanitizer_CallbackId id, const void *data)
{
    const Sanitizer_GraphLaunchData *graph = data;
    const Sanitizer_GraphNodeLaunchData *node = data;
    const Sanitizer_GraphExecData *made = data;
    if (id == SANITIZER_CBID_GRAPHS_LAUNCH_BEGIN && !graph->isGraphUpload) {
        batch_begin(graph->context, graph->hStream, true);
        graph_stream = graph->hStream;
        is_in_graph = true;
    } else if (id == SANITIZER_CBID_GRAPHS_NODE_LAUNCH_BEGIN && !node->isGraphUpload) {
        on_node(node);
    } else if (id == SANITIZER_CBID_GRAPHS_LAUNCH_END) {
        batch_end();
        is_in_graph = false;
    } else if (id == SANITIZER_CBID_GRAPHS_GRAPHEXEC_CREATING) {
        modules_expect_graphs();
    } else if (id == SANITIZER_CBID_GRAPHS_GRAPHEXEC_CREATED && made->isDeviceLaunch) {
        channel_say(MESSAGE_WARNING,
                    "a graph can be launched from the device; such launches are missing");
    }
}

static void on_launch(Sanitizer_CallbackId id, const Sanitizer_LaunchData *launch)
{
    if (id == SANITIZER_CBID_LAUNCH_BEGIN) {
        batch_begin(launch->context, launch->hStream, false);
        batch_add(launch);
    } else if (id == SANITIZER_CBID_LAUNCH_END) {
        batch_end();
    }
}

static void on_event(Sanitizer_CallbackId id, const Sanitizer_EventData *event)
{
    if (id != SANITIZER_CBID_EVENTS_RECORD && id != SANITIZER_CBID_EVENTS_STREAM_WAIT &&
        id != SANITIZER_CBID_EVENTS_SYNCHRONIZE)
        return;
    Message message = in_stream(id == SANITIZER_CBID_EVENTS_RECORD        ? MESSAGE_RECORD
                                : id == SANITIZER_CBID_EVENTS_STREAM_WAIT ? MESSAGE_AWAIT
                                                                          : MESSAGE_SYNC_EVENT,
                                event->context, event->hStream);
    message.event = (uintptr_t)event->event;
    channel_send(message, NULL, 0);
}

static void send_hint(Message message, Hint hint)
{
    message.hint = hint;
    channel_send(message, NULL, 0);
}

static CUdevice device_at(CUmemLocation location)
{
    return location.type == CU_MEM_LOCATION_TYPE_DEVICE ? location.id : DEVICE_CPU;
}

static void on_new_stream(CUcontext context, const cuStreamCreate_params *made)
{
    Message message = in_named_stream(MESSAGE_STREAM, context, *made->phStream, false);
    message.stream_blocks = !(made->Flags & CU_STREAM_NON_BLOCKING);
    if (message.stream)
        channel_send(message, NULL, 0);
}

#define API(name) SANITIZER_CBID_DRIVER_API_##name

#ifdef HAS_cuMemDiscardBatchAsync
static void send_discards(Message message, const CUdeviceptr *starts, const size_t *sizes,
                          size_t count)
{
    message.kind = MESSAGE_DISCARD;
    for (size_t i = 0; i < count; i++)
        send_hint(message, (Hint){starts[i], sizes[i], 0, DEVICE_CPU});
}

/* Each place is for the ranges from its index up to the next place's. */
static void send_prefetches(Message message, const cuMemPrefetchBatchAsync_params *batch)
{
    for (size_t i = 0, place = 0; i < batch->count; i++) {
        place += place + 1 < batch->numPrefetchLocs && batch->prefetchLocIdxs[place + 1] <= i;
        send_hint(message, (Hint){batch->dptrs[i], batch->sizes[i], 0,
                                  device_at(batch->prefetchLocs[place])});
    }
}

/* The driver serves a batch as so many single calls. Returns false for a call of another kind. */
static bool on_batch_call(Sanitizer_CallbackId id, const Sanitizer_CallbackData *call)
{
    const cuMemDiscardBatchAsync_params *discard = call->functionParams;
    const cuMemPrefetchBatchAsync_params *prefetch = call->functionParams;
    bool is_per_thread = id == API(cuMemDiscardBatchAsync_ptsz) ||
                         id == API(cuMemPrefetchBatchAsync_ptsz) ||
                         id == API(cuMemDiscardAndPrefetchBatchAsync_ptsz);
    bool only_discards =
        id == API(cuMemDiscardBatchAsync) || id == API(cuMemDiscardBatchAsync_ptsz);
    bool only_prefetches =
        id == API(cuMemPrefetchBatchAsync) || id == API(cuMemPrefetchBatchAsync_ptsz);
    if (!is_per_thread && !only_discards && !only_prefetches &&
        id != API(cuMemDiscardAndPrefetchBatchAsync))
        return false;
    Message message =
        in_named_stream(MESSAGE_PREFETCH, call->context,
                        only_discards ? discard->hStream : prefetch->hStream, is_per_thread);
    if (!only_prefetches)
        send_discards(message, discard->dptrs, discard->sizes, discard->count);
    if (!only_discards)
        send_prefetches(message, prefetch);
    return true;
}
#endif

static const Sanitizer_CallbackId watched_calls[] = {
    API(cuMemAdvise),
    API(cuMemAdvise_v2),
    API(cuMemPrefetchAsync),
    API(cuMemPrefetchAsync_ptsz),
    API(cuMemPrefetchAsync_v2),
    API(cuMemPrefetchAsync_v2_ptsz),
#ifdef HAS_cuMemDiscardBatchAsync
    API(cuMemPrefetchBatchAsync),
    API(cuMemPrefetchBatchAsync_ptsz),
    API(cuMemDiscardBatchAsync),
    API(cuMemDiscardBatchAsync_ptsz),
    API(cuMemDiscardAndPrefetchBatchAsync),
    API(cuMemDiscardAndPrefetchBatchAsync_ptsz),
#endif
    API(cuMemMap),
    API(cuMemUnmap),
    API(cuStreamCreate),
    API(cuStreamCreateWithPriority),
    API(cuTensorMapEncodeTiled),
    API(cuTensorMapEncodeIm2col),
#ifdef HAS_cuTensorMapEncodeIm2colWide
    API(cuTensorMapEncodeIm2colWide),
#endif
};

/* Each variant of a call begins with the parameters of the plain one. */
static void on_call(Sanitizer_CallbackId id, const Sanitizer_CallbackData *call)
{
    const cuMemAdvise_params *advise = call->functionParams;
    const cuMemAdvise_v2_params *advise_at = call->functionParams;
    const cuMemPrefetchAsync_params *prefetch = call->functionParams;
    const cuMemPrefetchAsync_v2_params *prefetch_to = call->functionParams;
    const cuMemUnmap_params *mapping = call->functionParams;
    is_mapping = id == API(cuMemMap) && call->callbackSite == SANITIZER_API_ENTER;
    if (call->callbackSite != SANITIZER_API_EXIT ||
        *(const CUresult *)call->functionReturnValue != CUDA_SUCCESS)
        return;
#ifdef HAS_cuMemDiscardBatchAsync
    if (on_batch_call(id, call))
        return;
#endif
    if (id == API(cuMemAdvise))
        send_hint((Message){.kind = MESSAGE_ADVISE},
                  (Hint){advise->devPtr, advise->count, advise->advice, advise->device});
    else if (id == API(cuMemAdvise_v2))
        send_hint((Message){.kind = MESSAGE_ADVISE},
                  (Hint){advise_at->devPtr, advise_at->count, advise_at->advice,
                         device_at(advise_at->location)});
    else if (id == API(cuMemPrefetchAsync) || id == API(cuMemPrefetchAsync_ptsz))
        send_hint(in_named_stream(MESSAGE_PREFETCH, call->context, prefetch->hStream,
                                  id == API(cuMemPrefetchAsync_ptsz)),
                  (Hint){prefetch->devPtr, prefetch->count, 0, prefetch->dstDevice});
    else if (id == API(cuMemPrefetchAsync_v2) || id == API(cuMemPrefetchAsync_v2_ptsz))
        send_hint(
            in_named_stream(MESSAGE_PREFETCH, call->context, prefetch_to->hStream,
                            id == API(cuMemPrefetchAsync_v2_ptsz)),
            (Hint){prefetch_to->devPtr, prefetch_to->count, 0, device_at(prefetch_to->location)});
    else if (id == API(cuMemMap))
        send_allocation((Message){.device = in_stream(MESSAGE_ALLOCATE, call->context, NULL).device,
                                  .range = {mapping->ptr, mapping->size, ORIGIN_MAPPED}},
                        nvtx_ranges());
    else if (id == API(cuMemUnmap))
        channel_send(
            (Message){.kind = MESSAGE_FREE, .range = {mapping->ptr, .bytes = mapping->size}}, NULL,
            0);
    else if (id == API(cuStreamCreate) || id == API(cuStreamCreateWithPriority))
        on_new_stream(call->context, call->functionParams);
    else
        channel_say(
            MESSAGE_WARNING,
            "the program makes tensor maps; tensor (TMA) copies cannot be traced, and are missing");
}

static void SANITIZERAPI dispatch(void *unused, Sanitizer_CallbackDomain domain,
                                  Sanitizer_CallbackId id, const void *data)
{
    (void)unused;
    const Sanitizer_SynchronizeData *sync = data;
    if (domain == SANITIZER_CB_DOMAIN_RESOURCE)
        on_resource(id, data);
    else if (domain == SANITIZER_CB_DOMAIN_GRAPHS)
        on_graph(id, data);
    else if (is_in_graph)
        return;
    else if (domain == SANITIZER_CB_DOMAIN_LAUNCH)
        on_launch(id, data);
    else if (domain == SANITIZER_CB_DOMAIN_MEMCPY)
        on_copy(data);
    else if (domain == SANITIZER_CB_DOMAIN_MEMSET)
        on_fill(data);
    else if (domain == SANITIZER_CB_DOMAIN_EVENTS)
        on_event(id, data);
    else if (domain == SANITIZER_CB_DOMAIN_DRIVER_API)
        on_call(id, data);
    else if (id == SANITIZER_CBID_SYNCHRONIZE_STREAM_SYNCHRONIZED)
        channel_send(in_stream(MESSAGE_SYNC_STREAM, sync->context, sync->hStream), NULL, 0);
    else
        channel_send(in_stream(MESSAGE_SYNC_DEVICE, sync->context, NULL), NULL, 0);
}

__attribute__((constructor)) static void subscribe(void)
{
    static const Sanitizer_CallbackDomain domains[] = {
        SANITIZER_CB_DOMAIN_RESOURCE,   SANITIZER_CB_DOMAIN_LAUNCH, SANITIZER_CB_DOMAIN_GRAPHS,
        SANITIZER_CB_DOMAIN_MEMCPY,     SANITIZER_CB_DOMAIN_MEMSET, SANITIZER_CB_DOMAIN_EVENTS,
        SANITIZER_CB_DOMAIN_SYNCHRONIZE};
    Sanitizer_SubscriberHandle handle = NULL;
    selection_configure();
    if (!getenv(ENV_SOCKET) ||
        !succeeded(sanitizerSubscribe(&handle, dispatch, NULL), "subscribing to the Sanitizer API"))
        return;
    for (size_t i = 0; i < sizeof domains / sizeof *domains; i++)
        succeeded(sanitizerEnableDomain(1, handle, domains[i]), "enabling callbacks");
    for (size_t i = 0; i < sizeof watched_calls / sizeof *watched_calls; i++)
        succeeded(
            sanitizerEnableCallback(1, handle, SANITIZER_CB_DOMAIN_DRIVER_API, watched_calls[i]),
            "enabling callbacks");
}

__attribute__((destructor)) static void leave(void)
{
    channel_say_goodbye();
}
