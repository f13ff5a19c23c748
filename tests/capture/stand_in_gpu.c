#include "tests/capture/stand_in_gpu.h"

#include <cupti_activity.h>
#include <dlfcn.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_PENDING = 8,
    KERNEL_PC = 0x7000,
    REGISTERS = 24,
    SHARED_BYTES = 512,
    MOST_CALLS = 1024
};

static Sanitizer_CallbackFunc subscriber;
static bool enabled_domains[SANITIZER_CB_DOMAIN_SIZE], enabled_calls[MOST_CALLS], is_broken;
static CUpti_BuffersCallbackRequestFunc request_buffer;
static CUpti_BuffersCallbackCompleteFunc complete_buffer;

typedef struct {
    const Kernel *kernel;
    const Gpu *gpu;
    RingLaunch *argument;
} Pending;

static _Thread_local Pending pending[MOST_PENDING];
static _Thread_local unsigned pending_count, launches;

/* Each defines a call of the API, with the names that its header gives the parameters. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define SUCCEEDS(declaration, action)                                                              \
    SanitizerResult declaration                                                                    \
    {                                                                                              \
        action;                                                                                    \
        return SANITIZER_SUCCESS;                                                                  \
    }

// NOLINTBEGIN(misc-unused-parameters, readability-inconsistent-declaration-parameter-name)
SUCCEEDS(sanitizerSubscribe(Sanitizer_SubscriberHandle *handle, Sanitizer_CallbackFunc callback,
                            void *user),
         subscriber = callback)
SUCCEEDS(sanitizerEnableDomain(uint32_t enable, Sanitizer_SubscriberHandle handle,
                               Sanitizer_CallbackDomain domain),
         enabled_domains[domain] = enable)
SUCCEEDS(sanitizerEnableCallback(uint32_t enable, Sanitizer_SubscriberHandle handle,
                                 Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id),
         enabled_calls[id] = enable)
SUCCEEDS(sanitizerPatchInstructions(const Sanitizer_InstructionId id, CUmodule module,
                                    const char *name), )
SUCCEEDS(sanitizerPatchModule(CUmodule module), ((Gpu *)module)->is_patched = true)
SUCCEEDS(sanitizerUnpatchModule(CUmodule module), ((Gpu *)module)->is_patched = false)
SUCCEEDS(sanitizerGetFunctionPcAndSize(CUmodule module, const char *name, uint64_t *pc,
                                       uint64_t *size),
         *pc = *size = KERNEL_PC)
SUCCEEDS(sanitizerSetLaunchCallbackData(Sanitizer_LaunchHandle launch, CUfunction kernel,
                                        Sanitizer_StreamHandle stream, const void *user),
         ((Pending *)launch)->argument = (RingLaunch *)user)
SUCCEEDS(sanitizerAlloc(CUcontext context, void **pointer, size_t size), *pointer = malloc(size))
SUCCEEDS(sanitizerAllocHost(CUcontext context, void **pointer, size_t size),
         *pointer = malloc(size))
SUCCEEDS(sanitizerFree(CUcontext context, void *pointer), free(pointer))
SUCCEEDS(sanitizerFreeHost(CUcontext context, void *pointer), free(pointer))
SUCCEEDS(sanitizerMemcpyHostToDeviceAsync(void *to, void *from, size_t size,
                                          Sanitizer_StreamHandle stream),
         memcpy(to, from, size))
SUCCEEDS(sanitizerMemcpyDeviceToHost(void *to, void *from, size_t size,
                                     Sanitizer_StreamHandle stream),
         memcpy(to, from, size))
SUCCEEDS(sanitizerGetResultString(SanitizerResult result, const char **text),
         *text = "SANITIZER_ERROR_UNKNOWN")

SanitizerResult sanitizerAddPatchesFromFile(const char *path, CUcontext context)
{
    return strstr(path, "patches.fatbin") && !getenv("REFUSE") ? SANITIZER_SUCCESS
                                                               : SANITIZER_ERROR_UNKNOWN;
}

SanitizerResult sanitizerStreamSynchronize(Sanitizer_StreamHandle stream)
{
    for (const Pending *next = pending; next < pending + pending_count; next++)
        if (next->argument && next->gpu->is_patched)
            next->kernel->run(next->kernel, next->argument);
    pending_count = 0;
    return is_broken ? SANITIZER_ERROR_UNKNOWN : SANITIZER_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete)
{
    request_buffer = request;
    complete_buffer = complete;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
    return CUPTI_SUCCESS;
}

/* A buffer holds one record. */
CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t used, CUpti_Activity **record)
{
    *record = *record ? NULL : (CUpti_Activity *)buffer;
    return *record ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}
// NOLINTEND(misc-unused-parameters, readability-inconsistent-declaration-parameter-name)

bool gpu_is_timing(void)
{
    return getenv("CUDA_INJECTION64_PATH") != NULL;
}

void cuda_tell(Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id, const void *data)
{
    if (domain == SANITIZER_CB_DOMAIN_DRIVER_API ? enabled_calls[id] : enabled_domains[domain])
        subscriber(NULL, domain, id, data);
}

void gpu_open(Gpu *gpu, int device)
{
    *gpu = (Gpu){device, false};
    if (gpu_is_timing() && !request_buffer) {
        int (*initialise)(void) = NULL;
        *(void **)&initialise =
            dlsym(dlopen(getenv("CUDA_INJECTION64_PATH"), RTLD_NOW), "InitializeInjection");
        initialise();
    }
    cuda_tell(SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CBID_RESOURCE_CONTEXT_CREATION_FINISHED,
              &(Sanitizer_ResourceContextData){.context = (CUcontext)gpu, .device = device});
    cuda_tell(SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CBID_RESOURCE_MODULE_LOADED,
              &(Sanitizer_ResourceModuleData){.context = (CUcontext)gpu, .module = (CUmodule)gpu});
}

void cuda_call(Gpu *gpu, Sanitizer_CallbackId id, const void *parameters)
{
    const CUresult result = CUDA_SUCCESS;
    for (Sanitizer_ApiCallbackSite site = SANITIZER_API_ENTER; site <= SANITIZER_API_EXIT; site++)
        cuda_tell(SANITIZER_CB_DOMAIN_DRIVER_API, id,
                  &(Sanitizer_CallbackData){site, "", parameters, &result, NULL, (CUcontext)gpu});
}

static void report_duration(const Gpu *gpu, const Kernel *kernel)
{
    uint8_t *buffer = NULL;
    size_t bytes = 0, most_records = 0;
    request_buffer(&buffer, &bytes, &most_records);
    uint64_t start_ns = UINT64_C(1000000) * ++launches;
    *(CUpti_ActivityKernel9 *)buffer =
        (CUpti_ActivityKernel9){.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                .name = kernel->symbol,
                                .deviceId = (uint32_t)gpu->device,
                                .start = start_ns,
                                .end = start_ns + UINT64_C(1000) * launches,
                                .gridX = (int32_t)kernel->ctas,
                                .gridY = 1,
                                .gridZ = 1,
                                .blockX = (int32_t)kernel->warps * RING_LANES,
                                .blockY = 1,
                                .blockZ = 1,
                                .registersPerThread = REGISTERS,
                                .dynamicSharedMemory = SHARED_BYTES};
    complete_buffer(NULL, 0, buffer, bytes, sizeof(CUpti_ActivityKernel9));
}

static Sanitizer_LaunchData queue(Gpu *gpu, CUstream stream, const Kernel *kernel)
{
    if (request_buffer)
        report_duration(gpu, kernel);
    pending[pending_count] = (Pending){kernel, gpu, NULL};
    return (Sanitizer_LaunchData){.context = (CUcontext)gpu,
                                  .stream = stream,
                                  .module = (CUmodule)gpu,
                                  .functionName = kernel->symbol,
                                  .gridDim_x = kernel->ctas,
                                  1,
                                  1,
                                  kernel->warps * RING_LANES,
                                  1,
                                  1,
                                  .hLaunch = (Sanitizer_LaunchHandle)&pending[pending_count++],
                                  .device = gpu->device};
}

void gpu_launch(Gpu *gpu, CUstream stream, const Kernel *kernel)
{
    Sanitizer_LaunchData launch = queue(gpu, stream, kernel);
    cuda_tell(SANITIZER_CB_DOMAIN_LAUNCH, SANITIZER_CBID_LAUNCH_BEGIN, &launch);
    /* As on hardware, the sizes are gone by then. */
    launch.gridDim_x = launch.blockDim_x = 0;
    cuda_tell(SANITIZER_CB_DOMAIN_LAUNCH, SANITIZER_CBID_LAUNCH_END, &launch);
    pending_count = 0;
}

void gpu_launch_graph(Gpu *gpu, CUstream stream, const Kernel *kernels, unsigned count)
{
    Sanitizer_GraphLaunchData graph = {.context = (CUcontext)gpu, .stream = stream};
    cuda_tell(SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_LAUNCH_BEGIN, &graph);
    for (unsigned i = 0; i < count; i++)
        cuda_tell(SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_NODE_LAUNCH_BEGIN,
                  &(Sanitizer_GraphNodeLaunchData){.nodeType = CU_GRAPH_NODE_TYPE_KERNEL,
                                                   .launchData = queue(gpu, NULL, &kernels[i])});
    cuda_tell(SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_LAUNCH_END, &graph);
    pending_count = 0;
}

void gpu_break(void)
{
    is_broken = true;
}

void gpu_put(RingLaunch *launch, WarpInstruction instruction, uint64_t address, int64_t stride)
{
    Ring *ring = launch->ring;
    uint64_t number = ring->reserved++;
    while (number >= __atomic_load_n(ring->drained, __ATOMIC_ACQUIRE) + ring->capacity)
        sched_yield();
    RingRecord *record = &ring->records[number & (ring->capacity - 1)];
    record->instruction = instruction;
    record->instruction.pc += KERNEL_PC;
    record->instruction.launch = (uint16_t)launch->index;
    for (int64_t lane = 0; lane < RING_LANES; lane++)
        record->addresses[lane] = address + (uint64_t)(lane * stride);
    __atomic_store_n(&record->ticket, number + 1, __ATOMIC_RELEASE);
}
