/* The program that `umsim capture --self-test` records. record/self_test.c knows what it does. */
#include <cooperative_groups.h>
#include <cstdio>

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
    return fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(error)), 1

int main()
{
    static int on_host[ELEMENTS];
    int *plain, *pooled;
    cudaStream_t first, second;
    cudaEvent_t ready;
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    TRY(cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking));
    TRY(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
    TRY(cudaEventCreate(&ready));
    TRY(cudaMalloc(&plain, sizeof on_host));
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
    add_one<<<CTAS, THREADS, 0, second>>>(pooled, 1);
    TRY(cudaStreamEndCapture(second, &graph));
    TRY(cudaGraphInstantiate(&runnable, graph, 0));
    TRY(cudaStreamWaitEvent(second, ready));
    TRY(cudaGraphLaunch(runnable, second));
    TRY(cudaGraphLaunch(runnable, second));
    TRY(cudaStreamSynchronize(second));
    TRY(cudaMemcpy(on_host, pooled, sizeof on_host, cudaMemcpyDeviceToHost));
    for (int value : on_host)
        if (value != LONG_ROUNDS + 6)
            return fprintf(stderr, "the program computed %d under capture, not %d\n", value,
                           LONG_ROUNDS + 6),
                   1;
    return 0;
}
