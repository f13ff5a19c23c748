/* What the host can ask for. It needs three devices. */
#include "cases.h"

#include <atomic>
#include <fstream>
#include <thread>
#include <unistd.h>
#include <vector>

enum { PAGE = 4096, COUNT = 4 * PAGE / sizeof(int), BYTES = COUNT * sizeof(int) };

extern "C" __global__ void increment(int *values)
{
    values[blockIdx.x * blockDim.x + threadIdx.x]++;
}

static void increment_all(int *values, cudaStream_t stream = 0)
{
    increment<<<COUNT / 256, 256, 0, stream>>>(values);
}

static int last_of(const int *values)
{
    int value;
    OK(cudaMemcpy(&value, values + COUNT - 1, sizeof value, cudaMemcpyDefault));
    return value;
}

static void kinds_of_memory()
{
    int *kinds[6], *registered = (int *)aligned_alloc(PAGE, BYTES);
    const cudaMemoryType types[] = {cudaMemoryTypeDevice, cudaMemoryTypeManaged,
                                    cudaMemoryTypeHost,   cudaMemoryTypeDevice,
                                    cudaMemoryTypeHost,   cudaMemoryTypeUnregistered};
    std::vector<int> plain(COUNT), sevens(COUNT, 7);
    OK(cudaMalloc(&kinds[0], BYTES));
    OK(cudaMallocManaged(&kinds[1], BYTES));
    OK(cudaMallocHost(&kinds[2], BYTES));
    OK(cudaMallocAsync(&kinds[3], BYTES, 0));
    OK(cudaHostRegister(registered, BYTES, cudaHostRegisterMapped));
    OK(cudaHostGetDevicePointer(&kinds[4], registered, 0));
    kinds[5] = plain.data();
    for (int i = 0; i < 6; i++) {
        cudaPointerAttributes attributes;
        OK(cudaPointerGetAttributes(&attributes, kinds[i] + 1));
        EXPECT(attributes.type == types[i]);
        OK(cudaMemcpy(kinds[i], i ? kinds[i - 1] : sevens.data(), BYTES, cudaMemcpyDefault));
        increment_all(kinds[i]);
        EXPECT(last_of(kinds[i]) == 8 + i);
    }
    OK(cudaFree(kinds[0]));
    OK(cudaFree(kinds[1]));
    OK(cudaFreeHost(kinds[2]));
    OK(cudaFreeAsync(kinds[3], 0));
    OK(cudaHostUnregister(registered));
}

static void pitched_copies()
{
    char *rows, text[] = "abcdef", back[] = "........";
    size_t pitch;
    OK(cudaMallocPitch(&rows, &pitch, 4, 2));
    OK(cudaMemset2D(rows, pitch, '-', 4, 2));
    OK(cudaMemcpy2D(rows + 1, pitch, text, 3, 2, 2, cudaMemcpyHostToDevice));
    OK(cudaMemcpy2D(back, 4, rows, pitch, 4, 2, cudaMemcpyDeviceToHost));
    EXPECT(!strcmp(back, "-ab--de-"));
}

static void errors()
{
    void *memory;
    size_t free_bytes, all_bytes;
    OK(cudaMemGetInfo(&free_bytes, &all_bytes));
    EXPECT(cudaMalloc(&memory, all_bytes + 1) == cudaErrorMemoryAllocation);
    EXPECT(cudaSetDevice(3) == cudaErrorInvalidDevice);
    increment<<<1, 1025>>>(nullptr);
    EXPECT(cudaPeekAtLastError() != cudaSuccess && cudaGetLastError() != cudaSuccess);
    OK(cudaGetLastError());
    EXPECT(!strcmp(cudaGetErrorName(cudaErrorInvalidValue), "cudaErrorInvalidValue"));
}

/* The structures are laid out by the headers of this toolkit. */
static void properties()
{
    cudaDeviceProp gpu;
    int count, sms, ctas;
    OK(cudaGetDeviceCount(&count));
    OK(cudaGetDeviceProperties(&gpu, count - 1));
    OK(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
    EXPECT(gpu.multiProcessorCount == sms && gpu.warpSize == 32 && gpu.maxThreadsDim[2] == 64);
    EXPECT(gpu.managedMemory && gpu.concurrentManagedAccess && gpu.cooperativeLaunch);
    EXPECT(gpu.sharedMemPerBlock == 48 << 10 && gpu.sharedMemPerBlockOptin > 48 << 10);
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&ctas, increment, 256, 0));
    EXPECT(ctas == gpu.maxThreadsPerMultiProcessor / 256);
    printf("%d GPUs of %d SMs\n", count, sms);
}

static void advice()
{
    int *values;
    OK(cudaMallocManaged(&values, BYTES));
#if CUDART_VERSION >= 13000
    const cudaMemLocation gpu = {cudaMemLocationTypeDevice, 1}, cpu = {cudaMemLocationTypeHost};
#else
    const int gpu = 1, cpu = cudaCpuDeviceId;
#endif
    OK(cudaMemAdvise(values, BYTES, cudaMemAdviseSetPreferredLocation, cpu));
    OK(cudaMemAdvise(values, PAGE, cudaMemAdviseSetAccessedBy, gpu));
    OK(cudaMemPrefetchAsync(values, 2 * PAGE, gpu, 0));
    increment_all(values);
    finish();
}

static void discards()
{
#if CUDART_VERSION >= 13000
    int *values;
    OK(cudaMallocManaged(&values, BYTES));
    void *starts[] = {values, (char *)values + 2 * PAGE};
    size_t sizes[] = {PAGE, PAGE}, firsts[] = {0, 1};
    cudaMemLocation places[] = {{cudaMemLocationTypeDevice, 0}, {cudaMemLocationTypeHost}};
    cudaStream_t stream;
    OK(cudaStreamCreate(&stream));
    OK(cudaMemDiscardAndPrefetchBatchAsync(starts, sizes, 2, places, firsts, 2, 0, stream));
    increment_all(values);
    finish();
#endif
}

static void streams_and_events()
{
    int *values = managed<int>(COUNT);
    cudaStream_t first, second;
    cudaEvent_t start, between;
    float ms = 0;
    OK(cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking));
    OK(cudaEventCreate(&start));
    OK(cudaEventCreate(&between));
    OK(cudaEventRecord(start, first));
    increment_all(values, first);
    OK(cudaEventRecord(between, first));
    OK(cudaSetDevice(2));
    OK(cudaStreamCreate(&second));
    OK(cudaStreamWaitEvent(second, between));
    OK(cudaLaunchHostFunc(
        second, [](void *value) { *(int *)value *= 10; }, values));
    increment_all(values, second);
    OK(cudaStreamSynchronize(second));
    OK(cudaEventElapsedTime(&ms, start, between));
    EXPECT(values[0] == 11 && ms > 0);
    OK(cudaSetDevice(0));
}

static void graph()
{
    int *values = managed<int>(COUNT);
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t built;
    OK(cudaStreamCreate(&stream));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    increment_all(values, stream);
    increment_all(values, stream);
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphInstantiate(&built, graph, 0));
    for (int i = 0; i < 3; i++)
        OK(cudaGraphLaunch(built, stream));
    EXPECT(last_of(values) == 6);
}

static void peers()
{
    int *here, *there;
    OK(cudaMalloc(&here, BYTES));
    OK(cudaMemset(here, 1, BYTES));
    OK(cudaSetDevice(1));
    OK(cudaMalloc(&there, BYTES));
    OK(cudaDeviceEnablePeerAccess(0, 0));
    EXPECT(cudaDeviceEnablePeerAccess(0, 0) == cudaErrorPeerAccessAlreadyEnabled);
    cudaGetLastError();
    increment_all(here);
    OK(cudaMemcpyPeer(there, 1, here, 0, BYTES));
    EXPECT(last_of(there) == 0x01010102);
    OK(cudaSetDevice(0));
}

static void host_threads()
{
    int *values = managed<int>(3 * COUNT);
    std::vector<std::thread> threads;
    for (int device = 0; device < 3; device++)
        threads.emplace_back([=] {
            OK(cudaSetDevice(device));
            for (int turn = 0; turn < 20; turn++) {
                values[device * COUNT] += 100;
                increment_all(values + device * COUNT, cudaStreamPerThread);
                OK(cudaStreamSynchronize(cudaStreamPerThread));
            }
        });
    for (std::thread &thread : threads)
        thread.join();
    for (int device = 0; device < 3; device++)
        EXPECT(values[device * COUNT] == 2020 && values[device * COUNT + 1] == 20);
}

__global__ void answer(volatile int *turn, int first)
{
    for (int mine = first; mine < 9; mine += 3) {
        while (*turn != mine)
            ;
        *turn = mine + 1;
        __threadfence_system();
    }
}

/* The host and two kernels that run at once take turns. */
static void rally()
{
    volatile int *turn = managed<int>(1);
    for (int device = 2; device >= 1; device--) {
        OK(cudaSetDevice(device));
        answer<<<1, 1>>>(turn, device);
    }
    for (int mine = 0; mine <= 9; mine += 3) {
        while (*turn != mine)
            ;
        *turn = mine + 1;
    }
    OK(cudaSetDevice(0));
}

static void touches()
{
    int *values;
    OK(cudaMallocManaged(&values, BYTES));
    volatile char *bytes = (char *)values;
    bytes[3 * PAGE] = bytes[PAGE + 5];
    increment_all(values);
    finish();
    EXPECT(bytes[2 * PAGE] == 1);
}

static void system_calls()
{
    char *bytes, path[] = "XXXXXX";
    std::vector<char> content(3 * PAGE, 5);
    int file = mkstemp(path);
    EXPECT(write(file, content.data(), 3 * PAGE) == 3 * PAGE);
    OK(cudaMallocManaged(&bytes, 16 * PAGE));
    EXPECT(pread(file, bytes, 4 * PAGE, 0) == 3 * PAGE);
    EXPECT(fread(bytes + 5 * PAGE, PAGE, 3, fopen(path, "r")) == 3);
    EXPECT(std::ifstream(path).read(bytes + 10 * PAGE, 3 * PAGE));
    increment_all((int *)bytes);
    finish();
    EXPECT(write(file, bytes + 2 * PAGE, PAGE) == PAGE);
    EXPECT(pread(file, content.data(), 2, 3 * PAGE) == 2 && content[0] == 6 && content[1] == 5);
    EXPECT(bytes[7 * PAGE] == 5 && bytes[12 * PAGE] == 5);
    unlink(path);
}

int main(int, char **arguments)
{
    return run_cases(arguments,
                     {CASE(kinds_of_memory), CASE(pitched_copies), CASE(errors), CASE(properties),
                      CASE(advice), CASE(discards), CASE(streams_and_events), CASE(graph),
                      CASE(peers), CASE(host_threads), CASE(rally), CASE(touches),
                      CASE(system_calls)});
}
