/* CUDA programs, as the callbacks that they would cause. The argument names one. */
#include "tests/capture/stand_in_cupti.h"

#include <generated_cuda_meta.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define A UINT64_C(0x700000000000)
#define B UINT64_C(0x700001000000)
#define ON_HEAP UINT64_C(0x550000000000)
#define WORKSPACE UINT64_C(0x7f0000000000)
#define API(name) SANITIZER_CBID_DRIVER_API_##name
#define RESOURCE(name) SANITIZER_CBID_RESOURCE_##name

enum { ARRAY_BYTES = 1 << 20, ALL_LANES = -1 };

static Gpu gpus[2];
static const char *argument;

/* Its name marks it as part of the runtime. */
static __attribute__((noinline)) void cudaResource(Sanitizer_CallbackId id, uint64_t address,
                                                   uint64_t bytes, uint32_t flags, int device)
{
    cuda_tell(SANITIZER_CB_DOMAIN_RESOURCE, id,
              &(Sanitizer_ResourceMemoryData){
                  .address = address, .size = bytes, .flags = flags, .device = device});
}

#define ALLOCATE(address, flags)                                                                   \
    cudaResource(RESOURCE(DEVICE_MEMORY_ALLOC), address, ARRAY_BYTES, flags, 0)

static void copy(Sanitizer_MemcpyData data)
{
    data.apiContext = (CUcontext)gpus;
    data.hApiStream = handle_of(gpus, data.apiStream);
    cuda_tell(SANITIZER_CB_DOMAIN_MEMCPY, SANITIZER_CBID_MEMCPY_STARTING, &data);
}

static CUstream new_stream(uintptr_t handle, unsigned flags)
{
    CUstream stream = (CUstream)handle;
    cuda_call(gpus, API(cuStreamCreate), &(cuStreamCreate_params){&stream, flags});
    return stream;
}

static void event(Sanitizer_CallbackId id, CUstream stream)
{
    cuda_tell(SANITIZER_CB_DOMAIN_EVENTS, id,
              &(Sanitizer_EventData){.event = (CUevent)gpus,
                                     .context = (CUcontext)gpus,
                                     .stream = stream,
                                     .hStream = handle_of(gpus, stream)});
}

static WarpInstruction by(uint64_t cta, uint32_t warp, uint8_t kind)
{
    return (WarpInstruction){cta, 0x10 + 0x10 * kind, (uint32_t)ALL_LANES, 4, 0, (uint8_t)warp,
                             kind};
}

/* Each warp reads and writes a line of its own. The last CTA runs first. */
static void update(const Kernel *kernel, const Grid *grid)
{
    for (uint64_t round = 0; round < kernel->rounds; round++)
        for (uint32_t warp = kernel->ctas * kernel->warps; warp-- > 0;)
            for (int kind = RING_READ; kind <= RING_WRITE; kind++)
                gpu_put(grid, by(warp / kernel->warps, warp % kernel->warps, (uint8_t)kind),
                        kernel->address + (uint64_t)warp * 128, 4);
}

static const Kernel update_a = {"_Z6updatePf", 1, 1, update, A, 1},
                    update_b = {"other", 1, 1, update, B, 1};

static void every_instruction(const Kernel *kernel, const Grid *grid)
{
    WarpInstruction low = by(0, 0, RING_BARRIER), high = low, bulk = by(0, 0, RING_WRITE);
    low.lanes = 0xffff, high.lanes = ~low.lanes;
    bulk.lanes = 1, bulk.bytes_per_lane = 8192;
    gpu_put(grid, by(0, 0, RING_READ), kernel->address + 31 * UINT64_C(4096), -4096);
    gpu_put(grid, by(0, 0, RING_READ), 0, 0);
    gpu_put(grid, high, 0, 0);
    gpu_put(grid, low, 0, 0);
    gpu_put(grid, by(0, 0, RING_ATOMIC), WORKSPACE, 0);
    gpu_put(grid, by(0, 0, RING_READ), WORKSPACE, 0);
    gpu_put(grid, by(0, 0, RING_ATOMIC), kernel->address + 40, 0);
    gpu_put(grid, bulk, kernel->address, 0);
    gpu_totals(grid)->shared_accesses += 3, gpu_totals(grid)->shared_transactions += 5;
}

static void basic(void)
{
    nvtxRangePushA("set-up");
    ALLOCATE(A, 0);
    nvtxRangePop();
    ALLOCATE(B, SANITIZER_MEMORY_FLAG_MODULE);
    ALLOCATE(WORKSPACE, SANITIZER_MEMORY_FLAG_CG_RUNTIME);
    copy((Sanitizer_MemcpyData){.dstAddress = A, .srcAddress = ON_HEAP, .size = 4096});
    gpu_launch(gpus, NULL, &(Kernel){"_Z6updatePf", 2, 2, update, A, 1});
    nvtxRangePushA("step");
    nvtxRangePushA("inner");
    for (int i = 0; i < 2; i++)
        gpu_launch(gpus, NULL, &(Kernel){"mixed", 1, 1, every_instruction, A, 1});
    copy((Sanitizer_MemcpyData){.dstAddress = ON_HEAP, .srcAddress = A, .size = 4096});
    cudaResource(RESOURCE(DEVICE_MEMORY_FREE), A, ARRAY_BYTES, 0, 0);
    puts("checksum 42");
}

static void memory(void)
{
    const uint64_t pinned = B + (B - A), mapped = pinned + (B - A), pooled = mapped + (B - A);
    ALLOCATE(A, SANITIZER_MEMORY_FLAG_MANAGED);
    ALLOCATE(B, 0);
    ALLOCATE(B, SANITIZER_MEMORY_FLAG_PEER);
    cudaResource(RESOURCE(HOST_MEMORY_ALLOC), pinned, 4096, 0, 0);
    cuda_call(gpus, API(cuMemMap), &(cuMemMap_params){.ptr = mapped, .size = 4096});
    for (int i = 0; i < 3; i++) {
        cudaResource(RESOURCE(MEMORY_ALLOC_ASYNC), pooled, i < 2 ? 512 : 1024, 0, 0);
        cudaResource(RESOURCE(MEMORY_FREE_ASYNC), pooled, 0, 0, 0);
    }
    cuda_call(gpus, API(cuMemAdvise),
              &(cuMemAdvise_params){A, 4096, CU_MEM_ADVISE_SET_READ_MOSTLY, 7});
    cuda_call(gpus, API(cuMemAdvise_v2),
              &(cuMemAdvise_v2_params){
                  A, 4096, CU_MEM_ADVISE_UNSET_ACCESSED_BY, {.type = CU_MEM_LOCATION_TYPE_HOST}});
    cuda_call(gpus, API(cuMemPrefetchAsync), &(cuMemPrefetchAsync_params){A, 8192, 0, NULL});
#ifdef HAS_cuMemDiscardBatchAsync
    cuda_call(gpus, API(cuMemDiscardAndPrefetchBatchAsync),
              &(cuMemDiscardAndPrefetchBatchAsync_params){
                  (CUdeviceptr[]){A}, (size_t[]){4096}, 1,
                  &(CUmemLocation){.type = CU_MEM_LOCATION_TYPE_HOST}, (size_t[]){0}, 1, 0, NULL});
#endif
    cuda_tell(SANITIZER_CB_DOMAIN_MEMSET, SANITIZER_CBID_MEMSET_STARTING,
              &(Sanitizer_MemsetData){.context = (CUcontext)gpus,
                                      .hStream = handle_of(gpus, NULL),
                                      .address = B,
                                      .width = 25,
                                      .elementSize = 4,
                                      .height = 3,
                                      .pitch = 128});
    copy((Sanitizer_MemcpyData){.dstAddress = B,
                                .srcAddress = A,
                                .width = 64,
                                .height = 2,
                                .srcPitch = 64,
                                .dstPitch = 65536});
    copy((Sanitizer_MemcpyData){.dstAddress = B, .srcAddress = pinned, .size = 4096, .isAsync = 1});
    gpu_launch(gpus, NULL, &update_a);
    gpu_launch(gpus, NULL, &update_b);
    gpu_launch(gpus, NULL, &(Kernel){"on_heap", 1, 1, update, ON_HEAP, 1});
    gpu_launch(gpus, NULL, &(Kernel){"overrun", 1, 1, update, B + ARRAY_BYTES, 1});
    cuda_call(gpus, API(cuMemUnmap), &(cuMemUnmap_params){mapped, 4096});
    cuda_call(gpus, API(cuTensorMapEncodeTiled), NULL);
}

#if __has_include(<nvtx3/nvToolsExtMem.h>)
#include <nvtx3/nvToolsExtMem.h>

static void regions(void)
{
    nvtxMemVirtualRangeDesc_t range = {4096, (const void *)(A + 8192)};
    nvtxMemRegionNameDesc_t name = {NVTX_MEM_REGION_REF_TYPE_POINTER,
                                    NVTX_MESSAGE_TYPE_ASCII,
                                    {range.ptr},
                                    {.ascii = "weights"},
                                    0,
                                    0};
    ALLOCATE(A, 0);
    nvtxMemRegionsRegister(
        NULL, &(nvtxMemRegionsRegisterBatch_t){.regionType = NVTX_MEM_TYPE_VIRTUAL_ADDRESS,
                                               .regionCount = 1,
                                               .regionDescElementSize = sizeof range,
                                               .regionDescElements = &range});
    nvtxMemRegionsName(NULL, &(nvtxMemRegionsNameBatch_t){.regionCount = 1,
                                                          .regionElementSize = sizeof name,
                                                          .regionElements = &name});
}
#else
static void regions(void)
{
    puts("no regions");
}
#endif

static void streams(void)
{
    CUstream side = new_stream(0x100, CU_STREAM_NON_BLOCKING), blocking = new_stream(0x200, 0);
    ALLOCATE(A, 0);
    ALLOCATE(B, 0);
    event(SANITIZER_CBID_EVENTS_STREAM_WAIT, side);
    gpu_launch(gpus, NULL, &update_a);
    event(SANITIZER_CBID_EVENTS_RECORD, NULL);
    event(SANITIZER_CBID_EVENTS_STREAM_WAIT, side);
    gpu_launch_graph(gpu_instantiate(gpus, (Kernel[]){update_b, update_a}, 2), side);
    event(SANITIZER_CBID_EVENTS_SYNCHRONIZE, NULL);
    gpu_launch(gpus, blocking, &update_b);
    cuda_tell(SANITIZER_CB_DOMAIN_SYNCHRONIZE, SANITIZER_CBID_SYNCHRONIZE_STREAM_SYNCHRONIZED,
              &(Sanitizer_SynchronizeData){.context = (CUcontext)gpus,
                                           .stream = blocking,
                                           .hStream = handle_of(gpus, blocking)});
}

static void *launch_in_own_stream(void *unused)
{
    cuda_call(gpus, API(cuMemPrefetchAsync_ptsz), &(cuMemPrefetchAsync_params){A, 4096, 0, NULL});
    gpu_launch(gpus, CU_STREAM_PER_THREAD, &update_a);
    return unused;
}

/* Neither the copy nor the synchronisation of GPU 0 waits for all that is under way. */
static void waits(void)
{
    pthread_t other;
    gpu_open(&gpus[1], 1);
    ALLOCATE(A, 0);
    gpu_launch(gpus, new_stream(0x100, CU_STREAM_NON_BLOCKING), &update_a);
    gpu_launch(&gpus[1], NULL, &update_a);
    copy((Sanitizer_MemcpyData){.dstAddress = ON_HEAP, .srcAddress = A, .size = 4});
    cuda_tell(SANITIZER_CB_DOMAIN_SYNCHRONIZE, SANITIZER_CBID_SYNCHRONIZE_CONTEXT_SYNCHRONIZED,
              &(Sanitizer_SynchronizeData){.context = (CUcontext)gpus});
    launch_in_own_stream(NULL);
    pthread_create(&other, NULL, launch_in_own_stream, NULL);
    pthread_join(other, NULL);
}

/* Three nodes of 2, 4 and 6 accesses, twice. */
static void graph(void)
{
    Kernel nodes[3] = {update_a, update_a, update_a};
    nodes[1].rounds = 2, nodes[2].rounds = 3;
    ALLOCATE(A, 0);
    Graph built = gpu_instantiate(gpus, nodes, 3);
    gpu_launch_graph(built, NULL);
    gpu_launch_graph(built, NULL);
    cuda_tell(SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_NODE_LAUNCH_BEGIN,
              &(Sanitizer_GraphNodeLaunchData){.nodeType = *argument
                                                               ? CU_GRAPH_NODE_TYPE_BATCH_MEM_OP + 1
                                                               : CU_GRAPH_NODE_TYPE_EMPTY});
}

/* Two warps poll in turn, and then one walks through a sector. */
static void poll(const Kernel *kernel, const Grid *grid)
{
    for (uint32_t i = 0; i < 1000; i++)
        gpu_put(grid, by(0, i % 2, RING_READ), kernel->address, 0);
    for (uint64_t word = 1; word < 4; word++)
        gpu_put(grid, by(0, 0, RING_READ), kernel->address + 4 * word, 0);
}

static void idle(void)
{
    ALLOCATE(A, 0);
    gpu_launch(gpus, NULL, &(Kernel){"polling", 1, 2, poll, A, 1});
    gpu_launch(gpus, NULL, &(Kernel){"tensor_only", 1, 1, update, A, 0});
}

/* The parent launches first, if at all, and ends last. The argument may make it the child. */
static void family(void)
{
    bool is_child = !strcmp(argument, "child");
    cupti_unit_ns = is_child ? 999 : 111;
    ALLOCATE(A, 0);
    if (strcmp(argument, "idle") != 0)
        gpu_launch(gpus, NULL, &update_a);
    if (!is_child && !fork())
        execl("/proc/self/exe", "child", "family", "child", NULL);
    wait(NULL);
}

static void hasty(void)
{
    ALLOCATE(A, 0);
    gpu_launch(gpus, NULL, &update_a);
    gpu_launch(gpus, NULL, &update_a);
    if (!strcmp(argument, "worker")) {
        cupti_await_flush();
        _exit(0);
    }
    cupti_unit_ns = 0;
    gpu_launch(gpus, NULL, &update_a);
}

/* As cudaMalloc's template is, once it is optimised. */
static inline __attribute__((always_inline)) void cudaInlined(uint64_t address)
{
    ALLOCATE(address, 0);
}

static void inlined(void)
{
    cudaInlined(A);
    printf("%d", __LINE__ - 1);
}

static void *launch_many(void *gpu)
{
    for (int i = 0; i < 20; i++)
        gpu_launch(gpu, NULL, &(Kernel){"update", 4, 2, update, gpu == gpus ? A : B, 50});
    return NULL;
}

static void threads(void)
{
    pthread_t running[4];
    gpu_open(&gpus[1], 1);
    ALLOCATE(A, 0);
    cudaResource(RESOURCE(DEVICE_MEMORY_ALLOC), B, ARRAY_BYTES, 0, 1);
    for (int i = 0; i < 4; i++)
        pthread_create(&running[i], NULL, launch_many, &gpus[i % 2]);
    for (int i = 0; i < 4; i++)
        pthread_join(running[i], NULL);
    cuda_tell(SANITIZER_CB_DOMAIN_RESOURCE, RESOURCE(CONTEXT_DESTROY_STARTING),
              &(Sanitizer_ResourceContextData){.context = (CUcontext)gpus});
}

/* The argument gives the rounds, of 8,192 accesses each. */
static void long_kernel(void)
{
    ALLOCATE(A, 0);
    gpu_launch(gpus, NULL, &(Kernel){"long", 512, 8, update, A, strtoull(argument, NULL, 10)});
}

/* Addresses that do not compress. */
static void scatter(const Kernel *kernel, const Grid *grid)
{
    for (uint64_t i = 0, state = 1; i < kernel->rounds; i++) {
        state = state * UINT64_C(6364136223846793005) + 1;
        gpu_put(grid, by(0, 0, RING_READ), kernel->address + (state >> 45), 0);
    }
}

static void large(void)
{
    ALLOCATE(A, 0);
    for (int i = 0; i < 40; i++)
        gpu_launch(gpus, NULL, &(Kernel){"scatter", 1, 1, scatter, A, 2000});
    puts("finished");
}

static void end_badly(const Kernel *kernel, const Grid *grid)
{
    update(kernel, grid);
    if (!strcmp(argument, "device"))
        gpu_break();
    else if (!strcmp(argument, "kill"))
        raise(SIGKILL);
    else if (kill(getppid(), SIGTERM) == 0)
        pause();
}

static void failing(void)
{
    ALLOCATE(A, 0);
    gpu_launch(gpus, NULL, &update_a);
    gpu_launch(gpus, NULL, &(Kernel){"doomed", 1, 1, end_badly, A, 1000});
    gpu_launch(gpus, NULL, &update_a);
}

/* Prints, after each launch, whether the code is patched, and at last how often it has been. */
static void alternating(void)
{
    ALLOCATE(A, 0);
    ALLOCATE(B, 0);
    for (int i = 0; i < 6; i++) {
        gpu_launch(gpus, NULL, i % 2 ? &update_b : &update_a);
        printf("%d", gpus->is_patched);
    }
    printf(" %u", gpus->patchings);
    if (*argument && gpu_is_timing())
        gpu_launch(gpus, NULL, &update_b);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } programs[] = {{"basic", basic},     {"memory", memory},   {"regions", regions},
                    {"streams", streams}, {"threads", threads}, {"long", long_kernel},
                    {"large", large},     {"failing", failing}, {"alternating", alternating},
                    {"waits", waits},     {"graph", graph},     {"idle", idle},
                    {"family", family},   {"hasty", hasty},     {"inlined", inlined}};
    argument = argc > 2 ? argv[2] : "";
    gpu_open(gpus, 0);
    for (size_t i = 0; argc > 1 && i < sizeof programs / sizeof *programs; i++)
        if (!strcmp(argv[1], programs[i].name))
            programs[i].run();
    return !strcmp(argument, "exit") ? 7 : 0;
}
