/* What nvcc's generated code calls to register and launch kernels, and the calls about kernels. */
#include "capture/emulator/runtime/api/calls.h"
#include "capture/emulator/runtime/devices.h"
#include "capture/emulator/runtime/work/launches.h"

// NOLINTBEGIN(bugprone-reserved-identifier)
EXPORTED Module *__cudaRegisterFatBinary(const void *wrapper);
EXPORTED char __cudaInitModule(Module *module);

Module *__cudaRegisterFatBinary(const void *wrapper)
{
    HOLD_SESSION;
    return module_register(wrapper);
}

char __cudaInitModule(Module *module)
{
    HOLD_SESSION;
    module_initialise(module);
    return true;
}

CUDA_CALL(__cudaRegisterFunction, (Module * module, const void *function, const char *symbol),
          (module, function, symbol))
{
    module_add_kernel(module, function, symbol);
    return CUDA_SUCCESS;
}

CUDA_CALL(__cudaRegisterVar, (Module * module, const void *variable, const char *symbol),
          (module, variable, symbol))
{
    module_add_variable(module, variable, symbol);
    return CUDA_SUCCESS;
}

CUDA_CALL(__cudaRegisterManagedVar, (Module * module, void **pointer, const char *symbol),
          (module, pointer, symbol))
{
    module_add_managed_variable(module, pointer, symbol);
    return CUDA_SUCCESS;
}

typedef struct {
    int id;
    union {
        Dim3 cluster;
        int is_set;
        uint64_t room[8];
    };
} LaunchAttribute;

typedef struct {
    Dim3 grid, block;
    size_t shared_bytes;
    Stream *stream;
    const LaunchAttribute *attributes;
    unsigned attribute_count;
} LaunchConfig;

/* A stack, since a launch's argument may launch too. */
static _Thread_local GSList *configurations;

CUDA_CALL(__cudaPushCallConfiguration, (Dim3 grid, Dim3 block, size_t shared_bytes, Stream *stream),
          (grid, block, shared_bytes, stream))
{
    LaunchConfig config = {grid, block, shared_bytes, stream, NULL, 0};
    configurations = g_slist_prepend(configurations, g_memdup2(&config, sizeof config));
    return CUDA_SUCCESS;
}

CUDA_CALL(__cudaPopCallConfiguration,
          (Dim3 * grid, Dim3 *block, size_t *shared_bytes, Stream **stream),
          (grid, block, shared_bytes, stream))
{
    if (!configurations)
        return CUDA_MISSING_CONFIGURATION;
    g_autofree LaunchConfig *config = configurations->data;
    configurations = g_slist_delete_link(configurations, configurations);
    *grid = config->grid;
    *block = config->block;
    *shared_bytes = config->shared_bytes;
    *stream = config->stream;
    return CUDA_SUCCESS;
}

static CudaError launch(const void *function, LaunchConfig config, void **arguments,
                        bool is_cooperative)
{
    const Stream *stream = stream_of(config.stream);
    LaunchRequest request = {kernel_of(function), config.grid,
                             config.block,        (uint32_t)MIN(config.shared_bytes, UINT32_MAX),
                             is_cooperative,      NULL};
    g_auto(Operation) operation = {0};
    if (!stream || stream->device != current_device())
        return CUDA_INVALID_HANDLE;
    return call_submit(config.stream, &operation,
                       launch_make(&operation, request, arguments, stream->device));
}

#define LAUNCH_CALL(name, is_cooperative)                                                          \
    STREAM_CALL(name,                                                                              \
                (const void *function, Dim3 grid, Dim3 block, void **arguments,                    \
                 size_t shared_bytes, Stream *handle),                                             \
                (function, grid, block, arguments, shared_bytes, handle))                          \
    {                                                                                              \
        return launch(function, (LaunchConfig){grid, block, shared_bytes, handle, NULL, 0},        \
                      arguments, is_cooperative);                                                  \
    }

LAUNCH_CALL(cudaLaunchKernel, false)
LAUNCH_CALL(__cudaLaunchKernel, false)
LAUNCH_CALL(cudaLaunchCooperativeKernel, true)

CUDA_CALL(__cudaGetKernel, (Kernel * *kernel, const void *function), (kernel, function))
{
    return kernel_of(function) ? ANSWER(kernel, kernel_of(function)) : CUDA_INVALID_FUNCTION;
}
// NOLINTEND(bugprone-reserved-identifier)

CUDA_CALL(cudaGetKernel, (Kernel * *kernel, const void *function), (kernel, function))
{
    return __cudaGetKernel_body(kernel, function);
}

STREAM_CALL(cudaLaunchKernelExC,
            (const LaunchConfig *config, const void *function, void **arguments),
            (config, function, arguments))
{
    enum { COOPERATIVE = 2, CLUSTER_DIMENSION = 4 };
    bool is_cooperative = false;
    for (unsigned i = 0; config && i < config->attribute_count; i++) {
        const LaunchAttribute *attribute = &config->attributes[i];
        is_cooperative |= attribute->id == COOPERATIVE && attribute->is_set;
        if (attribute->id == CLUSTER_DIMENSION &&
            attribute->cluster.x * attribute->cluster.y * attribute->cluster.z > 1)
            session_refuse("cudaLaunchKernelEx with clusters of several CTAs");
    }
    return config ? launch(function, *config, arguments, is_cooperative) : CUDA_INVALID_VALUE;
}

static Kernel *prepared(const void *function)
{
    Kernel *kernel = kernel_of(function);
    if (kernel)
        kernel_prepare(kernel);
    return kernel;
}

/* The fields of cudaFuncAttributes that every CUDA 12 and 13 has. */
typedef struct {
    size_t shared_bytes, constant_bytes, local_bytes;
    int most_threads, registers, ptx_version, binary_version, caches_in_l1;
    int most_dynamic_shared_bytes, carveout, of_clusters[6];
} KernelAttributes;

CUDA_CALL(cudaFuncGetAttributes, (KernelAttributes * attributes, const void *function),
          (attributes, function))
{
    const Kernel *kernel = prepared(function);
    if (!kernel)
        return CUDA_INVALID_FUNCTION;
    KernelAttributes found = {
        .shared_bytes = kernel->code->shared_bytes,
        .local_bytes = ((const Function *)kernel->code->functions->pdata[0])->variables.bytes,
        .most_threads = (int)kernel_most_threads(kernel),
        .registers = (int)kernel->registers,
        .ptx_version = (int)kernel->architecture,
        .binary_version = (int)MAX(kernel->architecture, device_architecture()),
        .most_dynamic_shared_bytes =
            (int)kernel_most_dynamic_shared_bytes(kernel, current_device()),
        .carveout = -1};
    return ANSWER(attributes, found);
}

CUDA_CALL(cudaFuncSetAttribute, (const void *function, int attribute, int value),
          (function, attribute, value))
{
    enum { MOST_DYNAMIC_SHARED_BYTES = 8 };
    Kernel *kernel = prepared(function);
    if (!kernel || attribute != MOST_DYNAMIC_SHARED_BYTES)
        return kernel ? CUDA_SUCCESS : CUDA_INVALID_FUNCTION;
    if (value < 0 ||
        (uint32_t)value + kernel->code->shared_bytes > device_most_shared_bytes_per_cta())
        return CUDA_INVALID_VALUE;
    kernel->most_dynamic_shared_bytes[current_device()] = (uint32_t)value;
    return CUDA_SUCCESS;
}

CUDA_CALL(cudaFuncGetName, (const char **name, const void *function), (name, function))
{
    return kernel_of(function) ? ANSWER(name, kernel_of(function)->symbol) : CUDA_INVALID_FUNCTION;
}

CUDA_CALL(cudaOccupancyMaxActiveBlocksPerMultiprocessor,
          (int *ctas, const void *function, int threads, size_t shared_bytes),
          (ctas, function, threads, shared_bytes))
{
    const Kernel *kernel = prepared(function);
    if (!kernel || threads < 1)
        return kernel ? CUDA_INVALID_VALUE : CUDA_INVALID_FUNCTION;
    bool fits = (uint32_t)threads <= kernel_most_threads(kernel) &&
                shared_bytes <= kernel_most_dynamic_shared_bytes(kernel, current_device());
    return ANSWER(ctas,
                  fits ? (int)kernel_ctas_per_sm(kernel, (uint32_t)threads, shared_bytes) : 0);
}

CUDA_CALL(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
          (int *ctas, const void *function, int threads, size_t shared_bytes),
          (ctas, function, threads, shared_bytes))
{
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor_body(ctas, function, threads,
                                                              shared_bytes);
}
