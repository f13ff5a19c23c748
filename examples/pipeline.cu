/* Batches pass from the CPU through every GPU in turn, and back. Each GPU has a stream, and an
 * event hands a batch on, so several are under way at once and their pages migrate down the line.
 * Usage: pipeline [BATCHES [VALUES]] */
#include "check.h"

#include <vector>

__global__ void stage(unsigned *values, size_t count, unsigned addend)
{
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        values[i] = 3 * values[i] + addend;
}

int main(int argc, char **argv)
{
    size_t batches = argc > 1 ? atol(argv[1]) : 8, count = argc > 2 ? atol(argv[2]) : 1 << 20;
    unsigned *values;
    int gpus;
    CHECK(cudaGetDeviceCount(&gpus));
    CHECK(cudaMallocManaged(&values, batches * count * sizeof *values));
    std::vector<cudaStream_t> streams(gpus);
    std::vector<cudaEvent_t> handed_on(gpus);
    for (int gpu = 0; gpu < gpus; gpu++) {
        CHECK(cudaSetDevice(gpu));
        CHECK(cudaStreamCreate(&streams[gpu]));
        CHECK(cudaEventCreateWithFlags(&handed_on[gpu], cudaEventDisableTiming));
    }

    for (size_t first = 0; first < batches * count; first += count) {
        for (size_t i = first; i < first + count; i++)
            values[i] = i;
        for (int gpu = 0; gpu < gpus; gpu++) {
            CHECK(cudaSetDevice(gpu));
            if (gpu)
                CHECK(cudaStreamWaitEvent(streams[gpu], handed_on[gpu - 1]));
            stage<<<(count + 255) / 256, 256, 0, streams[gpu]>>>(values + first, count, gpu);
            CHECK(cudaEventRecord(handed_on[gpu], streams[gpu]));
        }
    }
    synchronise_all(gpus);

    bool is_right = true;
    for (size_t i = 0; i < batches * count; i++) {
        unsigned expected = i;
        for (int gpu = 0; gpu < gpus; gpu++)
            expected = 3 * expected + gpu;
        is_right &= values[i] == expected;
    }
    printf("%zu batches through %d GPUs: %s\n", batches, gpus, is_right ? "right" : "wrong");
    return !is_right;
}
