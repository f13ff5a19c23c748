/* The program that `umsim capture --self-test` records. record/self_test.c knows what it does. */
#include <cooperative_groups.h>
#include <cstdio>
#include <cstdlib>
#include <thread>

enum { CTAS = 8, THREADS = 256, ELEMENTS = CTAS * THREADS, LONG_ROUNDS = 1024 };

extern "C" __global__ void add_one(volatile int *values, int rounds)
{
    for (int round = 0; round < rounds; round++)
        values[blockIdx.x * THREADS + threadIdx.x] = values[blockIdx.x * THREADS + threadIdx.x] + 1;
}

/* Its shared accesses go two words apart, so each takes two turns. */
extern "C" __global__ void meet(int *values)
{
    __shared__ volatile int staged[2 * THREADS];
    staged[2 * threadIdx.x] = 1;
    cooperative_groups::this_grid().sync();
    atomicAdd(&values[blockIdx.x * THREADS + threadIdx.x], staged[2 * (threadIdx.x ^ 32)]);
}

#define TRY(call)                                                                                  \
    if (cudaError_t error = (call))                                                                \
    fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(error)), exit(1)

static cudaGraphExec_t instantiated(cudaGraph_t graph)
{
    cudaGraphExec_t runnable;
    TRY(cudaGraphInstantiate(&runnable, graph, 0));
    return runnable;
}

/* The runtime has no other way to fill whole words. */
static void fill_words(int *values)
{
    const cudaMemsetParams words = {values, 0, 1, sizeof *values, ELEMENTS, 1};
    cudaGraph_t graph;
    cudaGraphNode_t node;
    TRY(cudaGraphCreate(&graph, 0));
    TRY(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &words));
    TRY(cudaGraphLaunch(instantiated(graph), 0));
}

static void work_in_thread(int *values)
{
    add_one<<<CTAS, THREADS, 0, cudaStreamPerThread>>>(values, 1);
    for (int i = 0, word; i < 100; i++)
        TRY(cudaMemcpyAsync(&word, values, sizeof word, cudaMemcpyDeviceToHost,
                            cudaStreamPerThread));
    TRY(cudaStreamSynchronize(cudaStreamPerThread));
}

int main()
{
    static int on_host[ELEMENTS];
    int *plain, *pooled;
    cudaStream_t first, second;
    cudaEvent_t ready;
    cudaGraph_t graph;
    TRY(cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking));
    TRY(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
    TRY(cudaEventCreate(&ready));
    TRY(cudaMalloc(&plain, 2 * sizeof on_host));
    TRY(cudaMemcpy(plain, on_host, sizeof on_host, cudaMemcpyHostToDevice));
    add_one<<<CTAS, THREADS>>>(plain, LONG_ROUNDS);
    void *arguments[] = {&plain};
    TRY(cudaLaunchCooperativeKernel((void *)meet, CTAS, THREADS, arguments));
    TRY(cudaDeviceSynchronize());

    TRY(cudaMallocAsync(&pooled, sizeof on_host, first));
    TRY(cudaMemcpyAsync(pooled, plain, sizeof on_host, cudaMemcpyDeviceToDevice, first));
    add_one<<<CTAS, THREADS, 0, first>>>(pooled, 1);
    TRY(cudaEventRecord(ready, first));
    TRY(cudaStreamBeginCapture(second, cudaStreamCaptureModeGlobal));
    add_one<<<CTAS, THREADS, 0, second>>>(pooled, 1);
    add_one<<<CTAS, THREADS, 0, second>>>(pooled, 2);
    TRY(cudaStreamEndCapture(second, &graph));
    cudaGraphExec_t runnable = instantiated(graph);
    TRY(cudaStreamWaitEvent(second, ready));
    TRY(cudaGraphLaunch(runnable, second));
    TRY(cudaGraphLaunch(runnable, second));
    TRY(cudaStreamSynchronize(second));
    TRY(cudaMemcpy(on_host, pooled, sizeof on_host, cudaMemcpyDeviceToHost));

    fill_words(plain);
    std::thread other(work_in_thread, plain + ELEMENTS);
    work_in_thread(plain);
    other.join();
    for (int value : on_host)
        if (value != LONG_ROUNDS + 8)
            return fprintf(stderr, "the program computed %d under capture, not %d\n", value,
                           LONG_ROUNDS + 8),
                   1;
    return 0;
}
