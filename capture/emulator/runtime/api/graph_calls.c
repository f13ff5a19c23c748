/* The runtime's calls about graphs. An executable graph is a graph too: a copy, in order. */
#include "capture/emulator/runtime/api/calls.h"
#include "capture/emulator/runtime/api/versioned.h"
#include "capture/emulator/runtime/work/launches.h"
#include "capture/emulator/runtime/work/transfers.h"

typedef struct {
    const void *function;
    Dim3 grid, block;
    unsigned shared_bytes;
    void **arguments, **extra;
} KernelNodeParameters;

typedef struct {
    void *target;
    size_t pitch;
    unsigned value, value_bytes;
    size_t width, height;
} FillParameters;

typedef struct {
    void (*function)(void *);
    void *user;
} HostNodeParameters;

STREAM_CALL(cudaStreamBeginCapture, (Stream * handle), (handle))
{
    Stream *stream = stream_of(handle);
    if (!stream || !stream->id || stream->capture)
        return !stream       ? CUDA_INVALID_HANDLE
               : !stream->id ? CUDA_CAPTURE_UNSUPPORTED
                             : CUDA_ILLEGAL_STATE;
    stream_begin_capture(stream);
    return CUDA_SUCCESS;
}

STREAM_CALL(cudaStreamEndCapture, (Stream * handle, Graph **graph), (handle, graph))
{
    Stream *stream = stream_of(handle);
    return stream && stream->capture ? ANSWER(graph, stream_end_capture(stream))
                                     : CUDA_ILLEGAL_STATE;
}

STREAM_CALL(cudaStreamIsCapturing, (Stream * handle, int *status), (handle, status))
{
    const Stream *stream = stream_of(handle);
    return stream ? ANSWER(status, stream->capture != NULL) : CUDA_INVALID_HANDLE;
}

CUDA_CALL(cudaGraphCreate, (Graph * *graph), (graph))
{
    return ANSWER(graph, graph_new());
}

CUDA_CALL(cudaGraphDestroy, (Graph * graph), (graph))
{
    if (graph)
        graph_free(graph);
    return graph ? CUDA_SUCCESS : CUDA_INVALID_VALUE;
}

CUDA_CALL(cudaGraphExecDestroy, (Graph * graph), (graph))
{
    return cudaGraphDestroy_body(graph);
}

CUDA_CALL(cudaGraphClone, (Graph * *copy, const Graph *graph), (copy, graph))
{
    if (!graph || ANSWER(copy, graph_new()))
        return CUDA_INVALID_VALUE;
    return graph_append(*copy, graph, NULL, 0) ? CUDA_SUCCESS : CUDA_INVALID_VALUE;
}

CUDA_CALL(cudaGraphInstantiate, (Graph * *runnable, const Graph *graph), (runnable, graph))
{
    return cudaGraphClone_body(runnable, graph);
}

CUDA_CALL(cudaGraphInstantiateWithFlags, (Graph * *runnable, const Graph *graph), (runnable, graph))
{
    return cudaGraphClone_body(runnable, graph);
}

CUDA_CALL(cudaGraphExecUpdate, (Graph * runnable, const Graph *graph, int *result),
          (runnable, graph, result))
{
    enum { UPDATED, TOPOLOGY_CHANGED = 2 };
    bool fits = runnable && graph && runnable->nodes->len == MAX(graph->nodes->len, 1);
    (void)ANSWER(result, fits ? UPDATED : TOPOLOGY_CHANGED);
    if (fits)
        g_ptr_array_set_size(runnable->nodes, 0);
    return fits && graph_append(runnable, graph, NULL, 0) ? CUDA_SUCCESS
                                                          : CUDA_GRAPH_UPDATE_FAILURE;
}

STREAM_CALL(cudaGraphLaunch, (const Graph *runnable, Stream *handle), (runnable, handle))
{
    Stream *stream = stream_of(handle);
    for (guint i = 0; runnable && stream && i < runnable->nodes->len; i++) {
        const Node *node = runnable->nodes->pdata[i];
        stream_submit_on(stream, node->device, &node->operation);
    }
    return runnable && stream ? CUDA_SUCCESS : CUDA_INVALID_VALUE;
}

CUDA_CALL(cudaGraphGetNodes, (const Graph *graph, Node **nodes, size_t *count),
          (graph, nodes, count))
{
    for (size_t i = 0; graph && nodes && count && i < *count; i++)
        nodes[i] = i < graph->nodes->len ? graph->nodes->pdata[i] : NULL;
    return graph ? ANSWER(count, nodes ? MIN(*count, graph->nodes->len) : graph->nodes->len)
                 : CUDA_INVALID_VALUE;
}

CUDA_CALL(cudaGraphAddDependencies_v2,
          (Graph * graph, Node *const *from, Node *const *to, const void *edges, size_t count),
          (graph, from, to, edges, count))
{
    (void)edges;
    for (size_t i = 0; graph && i < count; i++)
        g_ptr_array_add(to[i]->earlier, from[i]);
    return graph ? CUDA_SUCCESS : CUDA_INVALID_VALUE;
}

static CudaError make_launch(Operation *operation, const KernelNodeParameters *kernel)
{
    if (kernel && kernel->extra)
        session_refuse("a kernel node whose arguments are in `extra`");
    return kernel ? launch_make(operation,
                                (LaunchRequest){kernel_of(kernel->function), kernel->grid,
                                                kernel->block, kernel->shared_bytes, false, NULL},
                                kernel->arguments, current_device())
                  : CUDA_INVALID_VALUE;
}

static CudaError make_fill(Operation *operation, const FillParameters *fill)
{
    if (!fill || !is_power_of_two(fill->value_bytes) || fill->value_bytes > sizeof fill->value)
        return CUDA_INVALID_VALUE;
    return transfer_fill(operation, (Volume){fill->target, fill->pitch, 0},
                         (Size3){fill->width * fill->value_bytes, fill->height, 1}, fill->value,
                         fill->value_bytes);
}

static CudaError make_call(Operation *operation, const HostNodeParameters *call)
{
    return call && call->function
               ? ANSWER(operation, ((Operation){OPERATION_CALL_HOST,
                                                .call = {call->function, NULL, NULL, call->user}}))
               : CUDA_INVALID_VALUE;
}

static CudaError add(Node **node, Graph *graph, Node *const *earlier, size_t count,
                     const Operation *operation, CudaError error)
{
    if (error || !graph)
        return error ? error : CUDA_INVALID_VALUE;
    return ANSWER(node, graph_add(graph, operation, current_device(), earlier, count));
}

static CudaError replace(Node *node, const Operation *operation, CudaError error)
{
    if (error || !node)
        return error ? error : CUDA_INVALID_VALUE;
    operation_clear(&node->operation);
    node->operation = operation_copy(operation);
    return CUDA_SUCCESS;
}

/* The calls that add a kind of node, and that change one in a graph and in an executable graph. */
#define NODE_CALLS(Kind, Parameters, make)                                                         \
    CUDA_CALL(cudaGraphAdd##Kind##Node,                                                            \
              (Node * *node, Graph * graph, Node *const *earlier, size_t count,                    \
               const Parameters *parameters),                                                      \
              (node, graph, earlier, count, parameters))                                           \
    {                                                                                              \
        g_auto(Operation) operation = {0};                                                         \
        return add(node, graph, earlier, count, &operation, make(&operation, parameters));         \
    }                                                                                              \
    CUDA_CALL(cudaGraph##Kind##NodeSetParams, (Node * node, const Parameters *parameters),         \
              (node, parameters))                                                                  \
    {                                                                                              \
        g_auto(Operation) operation = {0};                                                         \
        return replace(node, &operation, make(&operation, parameters));                            \
    }                                                                                              \
    CUDA_CALL(cudaGraphExec##Kind##NodeSetParams,                                                  \
              (Graph * runnable, Node * node, const Parameters *parameters),                       \
              (runnable, node, parameters))                                                        \
    {                                                                                              \
        return cudaGraph##Kind##NodeSetParams_body(                                                \
            runnable && node ? graph_find(runnable, node) : NULL, parameters);                     \
    }

NODE_CALLS(Kernel, KernelNodeParameters, make_launch)
NODE_CALLS(Memcpy, Copy3DParameters, transfer_copy_3d)
NODE_CALLS(Memset, FillParameters, make_fill)
NODE_CALLS(Host, HostNodeParameters, make_call)

CUDA_CALL(cudaGraphAddMemcpyNode1D,
          (Node * *node, Graph *graph, Node *const *earlier, size_t count, void *to,
           const void *from, size_t bytes, int kind),
          (node, graph, earlier, count, to, from, bytes, kind))
{
    Operation operation;
    return add(node, graph, earlier, count, &operation,
               transfer_copy(&operation, (Volume){to, bytes, 0}, (Volume){from, bytes, 0},
                             (Size3){bytes, 1, 1}, kind));
}

CUDA_CALL(cudaGraphAddEmptyNode, (Node * *node, Graph *graph, Node *const *earlier, size_t count),
          (node, graph, earlier, count))
{
    return add(node, graph, earlier, count, &(Operation){0}, CUDA_SUCCESS);
}
