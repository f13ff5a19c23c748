/* The calls of the CUDA runtime that the library takes over, in a program that links the runtime
 * dynamically. */
#include "preload/plan.h"
#include "preload/runtime.h"

#include <stdlib.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))
#define CALLERS_RUNTIME runtime_of(__builtin_return_address(0))

/* From driver_types.h. */
enum { CUDA_ATTACH_GLOBAL = 1 };
#define CUDA_STREAM_PER_THREAD ((void *)2)

typedef struct {
    unsigned x, y, z;
} Dim3;

typedef struct {
    Dim3 grid, block;
    size_t shared_bytes;
    void *stream;
} LaunchConfig;

EXPORTED int cudaMallocManaged(void **pointer, size_t bytes, unsigned flags);
EXPORTED int cudaMalloc(void **pointer, size_t bytes);
EXPORTED int cudaFree(void *pointer);

static int allocate_managed(void *runtime, void **pointer, size_t bytes, unsigned flags)
{
    int status = RUNTIME_CALL(runtime, "cudaMallocManaged", (void **, size_t, unsigned),
                              (pointer, bytes, flags));
    if (status == CUDA_SUCCESS && bytes)
        plan_note_allocation(runtime, *pointer, bytes, true);
    return status;
}

int cudaMallocManaged(void **pointer, size_t bytes, unsigned flags)
{
    return allocate_managed(CALLERS_RUNTIME, pointer, bytes, flags);
}

int cudaMalloc(void **pointer, size_t bytes)
{
    void *runtime = CALLERS_RUNTIME;
    const char *makes_managed = getenv("UMSIM_HINTS_MANAGED");
    if (makes_managed && !strcmp(makes_managed, "1") && bytes)
        return allocate_managed(runtime, pointer, bytes, CUDA_ATTACH_GLOBAL);
    int status = RUNTIME_CALL(runtime, "cudaMalloc", (void **, size_t), (pointer, bytes));
    if (status == CUDA_SUCCESS && bytes)
        plan_note_allocation(runtime, *pointer, bytes, false);
    return status;
}

int cudaFree(void *pointer)
{
    void *runtime = CALLERS_RUNTIME;
    plan_note_free(pointer);
    return RUNTIME_CALL(runtime, "cudaFree", (void *), (pointer));
}

#define WRAP_LAUNCH(name, parameters, arguments, in_stream)                                        \
    EXPORTED int name parameters;                                                                  \
    int name parameters                                                                            \
    {                                                                                              \
        void *runtime = CALLERS_RUNTIME;                                                           \
        uint64_t launch = plan_before_launch(runtime, in_stream);                                  \
        int status = RUNTIME_CALL(runtime, #name, parameters, arguments);                          \
        plan_after_launch(runtime, in_stream, launch);                                             \
        return status;                                                                             \
    }

/* Code built with --default-stream per-thread calls the forms that end in _ptsz. */
#define WRAP_BOTH(name, parameters, arguments, in_stream)                                          \
    WRAP_LAUNCH(name, parameters, arguments, in_stream)                                            \
    WRAP_LAUNCH(name##_ptsz, parameters, arguments,                                                \
                (in_stream) ? (in_stream) : CUDA_STREAM_PER_THREAD)

#define WRAP_PLAIN(name)                                                                           \
    WRAP_BOTH(                                                                                     \
        name,                                                                                      \
        (const void *kernel, Dim3 grid, Dim3 block, void **values, size_t shared, void *stream),   \
        (kernel, grid, block, values, shared, stream), stream)

WRAP_PLAIN(cudaLaunchKernel)
WRAP_PLAIN(cudaLaunchCooperativeKernel)
/* What <<< >>> compiles to from CUDA 13 on. */
WRAP_PLAIN(__cudaLaunchKernel) /* NOLINT(bugprone-reserved-identifier) */
WRAP_BOTH(cudaLaunchKernelExC, (const LaunchConfig *config, const void *kernel, void **values),
          (config, kernel, values), config ? config->stream : NULL)
