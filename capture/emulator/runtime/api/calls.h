/* How the files of this folder define the CUDA runtime's calls, which only programs call. Each runs
 * under the session's lock, and an error that it returns becomes the thread's last. */
#pragma once

#include "capture/emulator/runtime/work/streams.h"

CudaError call_end(const char *name, CudaError error);

/* The parameters and the arguments each come in parentheses, and the body follows. */
#define CUDA_CALL(name, parameters, arguments)                                                     \
    static CudaError name##_body parameters;                                                       \
    EXPORTED CudaError name parameters;                                                            \
    CudaError name parameters                                                                      \
    {                                                                                              \
        HOLD_SESSION;                                                                              \
        return call_end(#name, name##_body arguments);                                             \
    }                                                                                              \
    static CudaError name##_body parameters

/* A program built with --default-stream per-thread calls the name with this suffix. */
#define PER_THREAD(name, suffix, parameters, arguments)                                            \
    EXPORTED CudaError name parameters;                                                            \
    EXPORTED CudaError name##suffix parameters;                                                    \
    CudaError name##suffix parameters                                                              \
    {                                                                                              \
        stream_use_own_by_default(true);                                                           \
        CudaError error = name arguments;                                                          \
        stream_use_own_by_default(false);                                                          \
        return error;                                                                              \
    }

/* For a call that takes a stream, and one that uses the default stream. */
#define STREAM_CALL(name, parameters, arguments)                                                   \
    PER_THREAD(name, _ptsz, parameters, arguments) CUDA_CALL(name, parameters, arguments)
#define DEFAULT_STREAM_CALL(name, parameters, arguments)                                           \
    PER_THREAD(name, _ptds, parameters, arguments) CUDA_CALL(name, parameters, arguments)

/* Stores a result, where the program has given room for it. */
#define ANSWER(result, value) ((result) ? (*(result) = (value), CUDA_SUCCESS) : CUDA_INVALID_VALUE)

/* Submits the operation, unless making it gave that error or the handle is no stream's. */
CudaError call_submit(Stream *handle, const Operation *operation, CudaError error);
