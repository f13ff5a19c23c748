#include "tests/capture/stand_in_gpu.h"

#include "tests/capture/stand_in_cupti.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_GRIDS = 8, KERNEL_PC = 0x7000, MOST_CALLS = 1024 };

static Sanitizer_CallbackFunc subscriber;
static bool enabled_domains[SANITIZER_CB_DOMAIN_SIZE], enabled_calls[MOST_CALLS];
static _Atomic bool is_broken;

/* What one thread has submitted. It runs beside that thread. */
typedef struct {
    Grid grids[MOST_GRIDS];
    unsigned count;
    pthread_t thread;
    bool is_running;
} Work;

static _Thread_local Work work;

bool has_quirk(const char *name)
{
    const char *quirks = getenv("QUIRKS");
    return quirks && strstr(quirks, name);
}

Sanitizer_StreamHandle handle_of(Gpu *gpu, CUstream stream)
{
    return !stream                          ? (Sanitizer_StreamHandle)gpu
           : stream == CU_STREAM_PER_THREAD ? (Sanitizer_StreamHandle)&work
                                            : (Sanitizer_StreamHandle)((uintptr_t)stream + 8);
}

static void await_work(void)
{
    if (work.is_running)
        pthread_join(work.thread, NULL);
    work.is_running = false;
}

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
SUCCEEDS(sanitizerPatchModule(CUmodule module), ((Gpu *)module)->patchings++;
         ((Gpu *)module)->is_patched = !has_quirk("patches-do-not-take"))
SUCCEEDS(sanitizerGetStreamHandle(CUcontext context, CUstream stream,
                                  Sanitizer_StreamHandle *handle),
         *handle = handle_of((Gpu *)context, stream))
SUCCEEDS(sanitizerMemset(void *to, int value, size_t size, Sanitizer_StreamHandle stream),
         memset(to, value, size))
SUCCEEDS(sanitizerUnpatchModule(CUmodule module), ((Gpu *)module)->is_patched = false)
SUCCEEDS(sanitizerGetFunctionPcAndSize(CUmodule module, const char *name, uint64_t *pc,
                                       uint64_t *size),
         *pc = *size = KERNEL_PC)
SUCCEEDS(sanitizerSetLaunchCallbackData(Sanitizer_LaunchHandle launch, CUfunction kernel,
                                        Sanitizer_StreamHandle stream, const void *user),
         ((Grid *)launch)->argument = user)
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
    return strstr(path, "patches.fatbin") && !has_quirk("no-patches") ? SANITIZER_SUCCESS
                                                                      : SANITIZER_ERROR_UNKNOWN;
}

SanitizerResult sanitizerPatchInstructions(const Sanitizer_InstructionId id, CUmodule module,
                                           const char *name)
{
    return id == SANITIZER_INSTRUCTION_MEMCPY_ASYNC && has_quirk("old-gpu")
               ? SANITIZER_ERROR_NOT_SUPPORTED
               : SANITIZER_SUCCESS;
}

SanitizerResult sanitizerStreamSynchronize(Sanitizer_StreamHandle stream)
{
    await_work();
    return is_broken ? SANITIZER_ERROR_UNKNOWN : SANITIZER_SUCCESS;
}
// NOLINTEND(misc-unused-parameters, readability-inconsistent-declaration-parameter-name)

void cuda_tell(Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id, const void *data)
{
    if (domain == SANITIZER_CB_DOMAIN_DRIVER_API ? enabled_calls[id] : enabled_domains[domain])
        subscriber(NULL, domain, id, data);
}

void gpu_open(Gpu *gpu, int device)
{
    *gpu = (Gpu){.device = device};
    cupti_start();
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

static Sanitizer_LaunchData queue(Gpu *gpu, CUstream stream, const Kernel *kernel, uint64_t grid_id,
                                  bool is_patched)
{
    cupti_note(gpu, kernel);
    work.grids[work.count] =
        (Grid){kernel, NULL, grid_id + 100 * has_quirk("other-grid-ids"), is_patched};
    return (Sanitizer_LaunchData){.context = (CUcontext)gpu,
                                  .stream = stream,
                                  .hStream = handle_of(gpu, stream),
                                  .module = (CUmodule)gpu,
                                  .functionName = kernel->symbol,
                                  .gridDim_x = kernel->ctas,
                                  1,
                                  1,
                                  kernel->warps * RING_LANES,
                                  1,
                                  1,
                                  .gridId = grid_id,
                                  .hLaunch = (Sanitizer_LaunchHandle)&work.grids[work.count++],
                                  .device = gpu->device};
}

static void *run_grids(void *data)
{
    const Work *own = data;
    for (const Grid *grid = own->grids; grid < own->grids + own->count; grid++)
        if (grid->argument && grid->is_patched) {
            gpu_totals(grid)->ctas += grid->kernel->ctas;
            grid->kernel->run(grid->kernel, grid);
        }
    return NULL;
}

static void submit(Sanitizer_CallbackDomain domain, Sanitizer_CallbackId end, const void *data)
{
    work.is_running = pthread_create(&work.thread, NULL, run_grids, &work) == 0;
    cuda_tell(domain, end, data);
    await_work();
    work.count = 0;
}

void gpu_launch(Gpu *gpu, CUstream stream, const Kernel *kernel)
{
    static _Atomic uint64_t grid_ids;
    Sanitizer_LaunchData launch = queue(gpu, stream, kernel, ++grid_ids, false);
    cuda_tell(SANITIZER_CB_DOMAIN_LAUNCH, SANITIZER_CBID_LAUNCH_BEGIN, &launch);
    work.grids->is_patched = gpu->is_patched;
    /* As on hardware, the sizes are gone by then. */
    launch.gridDim_x = launch.blockDim_x = 0;
    submit(SANITIZER_CB_DOMAIN_LAUNCH, SANITIZER_CBID_LAUNCH_END, &launch);
}

Graph gpu_instantiate(Gpu *gpu, const Kernel *kernels, unsigned count)
{
    cuda_tell(SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_GRAPHEXEC_CREATING,
              &(Sanitizer_GraphExecData){0});
    Graph graph = {gpu, kernels, count, gpu->is_patched};
    cuda_tell(SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_GRAPHEXEC_CREATED,
              &(Sanitizer_GraphExecData){0});
    return graph;
}

/* A node's number is unique only within its launch. The header promises each node its own data, but
 * github.com/sec4si/ledger found that all get the last one's. */
void gpu_launch_graph(Graph graph, CUstream stream)
{
    const uint64_t first_grid_id = UINT16_MAX;
    Sanitizer_GraphLaunchData launch = {
        .context = (CUcontext)graph.gpu, .stream = stream, .hStream = handle_of(graph.gpu, stream)};
    cuda_tell(SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_LAUNCH_BEGIN, &launch);
    for (unsigned i = 0; i < graph.count; i++)
        cuda_tell(SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_NODE_LAUNCH_BEGIN,
                  &(Sanitizer_GraphNodeLaunchData){.nodeType = CU_GRAPH_NODE_TYPE_KERNEL,
                                                   .launchData =
                                                       queue(graph.gpu, NULL, &graph.kernels[i],
                                                             first_grid_id + i, graph.is_patched)});
    for (unsigned i = 0; i < graph.count && !has_quirk("own-data"); i++)
        work.grids[i].argument = work.grids[graph.count - 1].argument;
    submit(SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_LAUNCH_END, &launch);
}

void gpu_break(void)
{
    is_broken = true;
}

static uint16_t slot_of(const Grid *grid)
{
    return (uint16_t)(grid->grid_id & grid->argument->grid_id_mask);
}

RingTotals *gpu_totals(const Grid *grid)
{
    return &grid->argument->ring->totals[slot_of(grid)];
}

void gpu_put(const Grid *grid, WarpInstruction instruction, uint64_t address, int64_t stride)
{
    Ring *ring = grid->argument->ring;
    uint64_t number = ring->reserved++;
    while (number >= __atomic_load_n(ring->drained, __ATOMIC_ACQUIRE) + ring->capacity)
        sched_yield();
    RingRecord *record = &ring->records[number & (ring->capacity - 1)];
    record->instruction = instruction;
    record->instruction.pc += KERNEL_PC;
    record->instruction.launch = slot_of(grid);
    for (int64_t lane = 0; lane < RING_LANES; lane++)
        record->addresses[lane] = address + (uint64_t)(lane * stride);
    __atomic_store_n(&record->ticket, number + 1, __ATOMIC_RELEASE);
}
