/* The runtime's calls about streams and events. */
#include "capture/emulator/runtime/api/calls.h"

enum { STREAM_DOES_NOT_BLOCK = 1, EVENT_IS_NOT_TIMED = 2 };

#define WITH_STREAM(handle, statement)                                                             \
    Stream *stream = stream_of(handle);                                                            \
    return stream ? (statement) : CUDA_INVALID_HANDLE

CUDA_CALL(cudaStreamCreateWithPriority, (Stream * *stream, unsigned flags, int priority),
          (stream, flags, priority))
{
    return ANSWER(stream, stream_new(!(flags & STREAM_DOES_NOT_BLOCK), priority));
}

CUDA_CALL(cudaStreamCreateWithFlags, (Stream * *stream, unsigned flags), (stream, flags))
{
    return cudaStreamCreateWithPriority_body(stream, flags, 0);
}

CUDA_CALL(cudaStreamCreate, (Stream * *stream), (stream))
{
    return cudaStreamCreateWithPriority_body(stream, 0, 0);
}

CUDA_CALL(cudaStreamDestroy, (Stream * handle), (handle))
{
    if (!handle || stream_of(handle) != handle)
        return CUDA_INVALID_HANDLE;
    stream_destroy(handle);
    return CUDA_SUCCESS;
}

STREAM_CALL(cudaStreamSynchronize, (Stream * handle), (handle))
{
    WITH_STREAM(handle, stream_synchronise(stream, false));
}

STREAM_CALL(cudaStreamQuery, (Stream * handle), (handle))
{
    WITH_STREAM(handle, stream_synchronise(stream, true));
}

STREAM_CALL(cudaStreamGetFlags, (Stream * handle, unsigned *flags), (handle, flags))
{
    WITH_STREAM(handle, ANSWER(flags, stream->id && !stream->blocks ? STREAM_DOES_NOT_BLOCK : 0));
}

STREAM_CALL(cudaStreamGetPriority, (Stream * handle, int *priority), (handle, priority))
{
    WITH_STREAM(handle, ANSWER(priority, stream->priority));
}

STREAM_CALL(cudaStreamGetId, (Stream * handle, uint64_t *id), (handle, id))
{
    WITH_STREAM(handle, ANSWER(id, stream->id));
}

STREAM_CALL(cudaStreamGetDevice, (Stream * handle, int *device), (handle, device))
{
    WITH_STREAM(handle, ANSWER(device, stream->device));
}

STREAM_CALL(cudaLaunchHostFunc, (Stream * handle, void (*function)(void *), void *user),
            (handle, function, user))
{
    return call_submit(handle,
                       &(Operation){OPERATION_CALL_HOST, .call = {function, NULL, handle, user}},
                       function ? CUDA_SUCCESS : CUDA_INVALID_VALUE);
}

STREAM_CALL(cudaStreamAddCallback,
            (Stream * handle, void (*callback)(Stream *, CudaError, void *), void *user),
            (handle, callback, user))
{
    return call_submit(handle,
                       &(Operation){OPERATION_CALL_HOST, .call = {NULL, callback, handle, user}},
                       callback ? CUDA_SUCCESS : CUDA_INVALID_VALUE);
}

CUDA_CALL(cudaEventCreateWithFlags, (Event * *event, unsigned flags), (event, flags))
{
    static uint64_t ids;
    return ANSWER(event, g_memdup2(&(Event){.id = ++ids, .is_timed = !(flags & EVENT_IS_NOT_TIMED)},
                                   sizeof(Event)));
}

CUDA_CALL(cudaEventCreate, (Event * *event), (event))
{
    return cudaEventCreateWithFlags_body(event, 0);
}

CUDA_CALL(cudaEventDestroy, (Event * event), (event))
{
    event_destroy(event);
    return event ? CUDA_SUCCESS : CUDA_INVALID_HANDLE;
}

STREAM_CALL(cudaEventRecord, (Event * event, Stream *handle), (event, handle))
{
    WITH_STREAM(handle, event ? (stream_record(stream, event), CUDA_SUCCESS) : CUDA_INVALID_HANDLE);
}

STREAM_CALL(cudaEventRecordWithFlags, (Event * event, Stream *handle), (event, handle))
{
    return cudaEventRecord_body(event, handle);
}

STREAM_CALL(cudaStreamWaitEvent, (Stream * handle, Event *event), (handle, event))
{
    WITH_STREAM(handle, event ? (stream_await(stream, event), CUDA_SUCCESS) : CUDA_INVALID_HANDLE);
}

CUDA_CALL(cudaEventSynchronize, (Event * event), (event))
{
    return event ? event_synchronise(event, false) : CUDA_INVALID_HANDLE;
}

CUDA_CALL(cudaEventQuery, (Event * event), (event))
{
    return event ? event_synchronise(event, true) : CUDA_INVALID_HANDLE;
}

CUDA_CALL(cudaEventElapsedTime, (float *time_ms, Event *start, Event *end), (time_ms, start, end))
{
    if (!start || !end || !start->record || !end->record || !start->is_timed || !end->is_timed)
        return CUDA_INVALID_HANDLE;
    return ANSWER(time_ms, (float)(int64_t)(end->time_ns - start->time_ns) / 1e6F);
}

/* As CUDA 12.8 and 12.9 name it. */
CUDA_CALL(cudaEventElapsedTime_v2, (float *time_ms, Event *start, Event *end),
          (time_ms, start, end))
{
    return cudaEventElapsedTime_body(time_ms, start, end);
}
