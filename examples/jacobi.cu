/* Jacobi's method on a square plate, in managed memory. Each GPU owns a band of rows, and at each
 * step reads a row of halo from either neighbour. Usage: jacobi [SIDE [STEPS]] */
#include "check.h"

#include <algorithm>
#include <vector>

__host__ __device__ float relaxed(const float *cell, int side)
{
    return (cell[-1] + cell[1] + cell[-side] + cell[side]) / 4;
}

__global__ void relax(float *next, const float *now, int side, int first_row, int end_row)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = first_row + blockIdx.y * blockDim.y + threadIdx.y;
    if (x > 0 && x < side - 1 && y > 0 && y < min(end_row, side - 1))
        next[(size_t)y * side + x] = relaxed(now + (size_t)y * side + x, side);
}

static std::vector<float> solve_on_cpu(std::vector<float> now, int side, int steps)
{
    std::vector<float> next = now;
    for (int step = 0; step < steps; step++, now.swap(next))
        for (size_t y = 1; y + 1 < (size_t)side; y++)
            for (size_t x = 1; x + 1 < (size_t)side; x++)
                next[y * side + x] = relaxed(&now[y * side + x], side);
    return now;
}

int main(int argc, char **argv)
{
    int side = argc > 1 ? atoi(argv[1]) : 2048, steps = argc > 2 ? atoi(argv[2]) : 8, gpus;
    std::vector<float> plate((size_t)side * side);
    for (size_t i = 0; i < plate.size(); i++)
        plate[i] = i % 97;

    float *now, *next;
    CHECK(cudaGetDeviceCount(&gpus));
    CHECK(cudaMallocManaged(&now, plate.size() * sizeof *now));
    CHECK(cudaMallocManaged(&next, plate.size() * sizeof *next));
    std::copy(plate.begin(), plate.end(), now);
    std::copy(plate.begin(), plate.end(), next);

    int rows = (side + gpus - 1) / gpus;
    dim3 block(32, 8), grid((side + 31) / 32, (rows + 7) / 8);
    for (int step = 0; step < steps; step++, std::swap(now, next)) {
        for (int gpu = 0; gpu < gpus; gpu++) {
            CHECK(cudaSetDevice(gpu));
            relax<<<grid, block>>>(next, now, side, gpu * rows, (gpu + 1) * rows);
        }
        synchronise_all(gpus);
    }

    plate = solve_on_cpu(plate, side, steps);
    bool is_right = std::equal(plate.begin(), plate.end(), now);
    printf("%d steps on %d GPUs: %s\n", steps, gpus, is_right ? "right" : "wrong");
    return !is_right;
}
