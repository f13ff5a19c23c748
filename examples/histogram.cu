/* Each GPU counts its part of the samples into one histogram in managed memory, with atomics. So
 * the samples are private, and every GPU writes every page of the bins. Usage: histogram [SAMPLES
 * [BINS]] */
#include "check.h"

#include <algorithm>
#include <random>
#include <vector>

__global__ void count(unsigned *bins, const unsigned *samples, size_t first, size_t end)
{
    size_t stride = (size_t)gridDim.x * blockDim.x;
    for (size_t i = first + blockIdx.x * blockDim.x + threadIdx.x; i < end; i += stride)
        atomicAdd_system(&bins[samples[i]], 1);
}

int main(int argc, char **argv)
{
    size_t sample_count = argc > 1 ? atol(argv[1]) : 1 << 20;
    std::vector<unsigned> expected(argc > 2 ? atol(argv[2]) : 1 << 16);
    unsigned *samples, *bins;
    int gpus;
    CHECK(cudaGetDeviceCount(&gpus));
    CHECK(cudaMallocManaged(&samples, sample_count * sizeof *samples));
    CHECK(cudaMallocManaged(&bins, expected.size() * sizeof *bins));
    std::fill_n(bins, expected.size(), 0);

    /* The lesser of two draws makes the low bins the busy ones. */
    std::mt19937 draw;
    for (size_t i = 0; i < sample_count; i++) {
        samples[i] = std::min(draw() % expected.size(), draw() % expected.size());
        expected[samples[i]]++;
    }

    for (int gpu = 0; gpu < gpus; gpu++) {
        CHECK(cudaSetDevice(gpu));
        count<<<256, 256>>>(bins, samples, sample_count * gpu / gpus,
                            sample_count * (gpu + 1) / gpus);
    }
    synchronise_all(gpus);

    bool is_right = std::equal(expected.begin(), expected.end(), bins);
    printf("%zu samples on %d GPUs: %s\n", sample_count, gpus, is_right ? "right" : "wrong");
    return !is_right;
}
