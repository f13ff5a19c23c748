#include "capture/emulator/runtime/api/calls.h"

#include <string.h>

typedef struct {
    CudaError error;
    const char *name, *text;
} ErrorName;

/* Programs print these, so they are NVIDIA's words. */
static const ErrorName error_names[] = {
    {CUDA_SUCCESS, "cudaSuccess", "no error"},
    {CUDA_INVALID_VALUE, "cudaErrorInvalidValue", "invalid argument"},
    {CUDA_OUT_OF_MEMORY, "cudaErrorMemoryAllocation", "out of memory"},
    {CUDA_INVALID_CONFIGURATION, "cudaErrorInvalidConfiguration", "invalid configuration argument"},
    {CUDA_INVALID_PITCH, "cudaErrorInvalidPitchValue", "invalid pitch argument"},
    {CUDA_INVALID_SYMBOL, "cudaErrorInvalidSymbol", "invalid device symbol"},
    {CUDA_INVALID_DIRECTION, "cudaErrorInvalidMemcpyDirection",
     "invalid copy direction for memcpy"},
    {CUDA_MISSING_CONFIGURATION, "cudaErrorMissingConfiguration",
     "__global__ function call is not configured"},
    {CUDA_INVALID_FUNCTION, "cudaErrorInvalidDeviceFunction", "invalid device function"},
    {CUDA_INVALID_DEVICE, "cudaErrorInvalidDevice", "invalid device ordinal"},
    {CUDA_UNSUPPORTED_LIMIT, "cudaErrorUnsupportedLimit",
     "limit is not supported on this architecture"},
    {CUDA_INVALID_HANDLE, "cudaErrorInvalidResourceHandle", "invalid resource handle"},
    {CUDA_ILLEGAL_STATE, "cudaErrorIllegalState",
     "the operation cannot be performed in the present state"},
    {CUDA_NOT_READY, "cudaErrorNotReady", "device not ready"},
    {CUDA_PEER_ALREADY_ENABLED, "cudaErrorPeerAccessAlreadyEnabled",
     "peer access is already enabled"},
    {CUDA_PEER_NOT_ENABLED, "cudaErrorPeerAccessNotEnabled", "peer access has not been enabled"},
    {CUDA_ALREADY_REGISTERED, "cudaErrorHostMemoryAlreadyRegistered",
     "part or all of the requested memory range is already mapped"},
    {CUDA_NOT_REGISTERED, "cudaErrorHostMemoryNotRegistered",
     "pointer does not correspond to a registered memory region"},
    {CUDA_COOPERATIVE_TOO_LARGE, "cudaErrorCooperativeLaunchTooLarge",
     "too many blocks in cooperative launch"},
    {CUDA_CAPTURE_UNSUPPORTED, "cudaErrorStreamCaptureUnsupported",
     "operation not permitted when stream is capturing"},
    {CUDA_GRAPH_UPDATE_FAILURE, "cudaErrorGraphExecUpdateFailure",
     "the graph update was not performed"},
};

static _Thread_local CudaError last_error;

static ErrorName name_of(CudaError error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(error_names); i++)
        if (error_names[i].error == error)
            return error_names[i];
    return (ErrorName){error, "unrecognized error code", "unrecognized error code"};
}

/* A program that checks nothing would leave a trace that lacks a kernel, without a word. */
CudaError call_end(const char *name, CudaError error)
{
    if (error && error != CUDA_NOT_READY)
        last_error = error;
    if (error && error != CUDA_NOT_READY && error != CUDA_PEER_ALREADY_ENABLED)
        channel_say(MESSAGE_WARNING, "%s failed with '%s', as it would on a GPU",
                    name + strspn(name, "_"), name_of(error).text);
    return error;
}

CudaError call_submit(Stream *handle, const Operation *operation, CudaError error)
{
    Stream *stream = stream_of(handle);
    if (!error && stream)
        stream_submit(stream, operation);
    return stream ? error : CUDA_INVALID_HANDLE;
}

EXPORTED CudaError cudaGetLastError(void);
EXPORTED CudaError cudaPeekAtLastError(void);
EXPORTED const char *cudaGetErrorName(CudaError error);
EXPORTED const char *cudaGetErrorString(CudaError error);

CudaError cudaGetLastError(void)
{
    CudaError error = last_error;
    last_error = CUDA_SUCCESS;
    return error;
}

CudaError cudaPeekAtLastError(void)
{
    return last_error;
}

const char *cudaGetErrorName(CudaError error)
{
    return name_of(error).name;
}

const char *cudaGetErrorString(CudaError error)
{
    return name_of(error).text;
}
