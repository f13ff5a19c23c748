/* What a kernel can do. */
#include "cases.h"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

namespace groups = cooperative_groups;

__host__ __device__ int collatz_steps(unsigned n)
{
    int steps = 0;
    for (; n != 1; steps++) {
        if (steps == 100)
            return -1;
        n = n % 2 ? 3 * n + 1 : n / 2;
    }
    return steps;
}

__host__ __device__ __noinline__ int ackermann(int m, int n)
{
    return !m ? n + 1 : ackermann(m - 1, n ? ackermann(m, n - 1) : 1);
}

struct Shape {
    __host__ __device__ virtual int area(int side) const = 0;
};

struct Square : Shape {
    __host__ __device__ int area(int side) const override
    {
        return side * side;
    }
};

struct Triangle : Shape {
    __host__ __device__ int area(int side) const override
    {
        return side * side / 2;
    }
};

struct Triple {
    char small;
    double large;
    short middle[3];
};

__host__ __device__ __noinline__ Triple rotated(Triple triple, int *through_pointer)
{
    *through_pointer += triple.small;
    return {(char)triple.middle[2], triple.large * 2, {triple.small, triple.middle[0], 7}};
}

__host__ __device__ __noinline__ int area_of(const Shape *shape, int side)
{
    return shape->area(side);
}

/* Every lane takes its own way through it. */
__host__ __device__ int winding(int i)
{
    int sorted[13];
    for (int k = 0; k < 13; k++) {
        int value = (i + 3) * (k + 5) % 17, place = k;
        for (; place && sorted[place - 1] > value; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = value;
    }
    Square square;
    Triangle triangle;
    int sum = sorted[i % 13];
    switch (i % 7) {
    case 0:
        return collatz_steps(i + 1);
    case 1:
        sum += ackermann(i % 3, i % 5);
        break;
    case 2:
    case 5:
        sum += area_of(i % 3 ? (Shape *)&square : &triangle, i);
        break;
    case 3: {
        Triple triple = rotated({(char)(i % 100), i * 0.25, {1, 2, (short)-(i % 50)}}, &sum);
        sum += (signed char)triple.small + (int)triple.large + triple.middle[0] + triple.middle[2];
    }
    }
    return sum;
}

__global__ void wind(int *out, int count)
{
    int i = (blockIdx.y * gridDim.x + blockIdx.x) * 45 + threadIdx.z * 15 + threadIdx.y * 5 +
            threadIdx.x;
    if (i < count)
        out[i] = winding(i);
}

static void divergence_and_calls()
{
    int *out = managed<int>(540);
    wind<<<dim3(4, 3), dim3(5, 3, 3)>>>(out, 531);
    finish();
    for (int i = 0; i < 540; i++)
        EXPECT(out[i] == (i < 531 ? winding(i) : 0));
}

__global__ void exchange(unsigned (*out)[10])
{
    unsigned lane = threadIdx.x, *mine = out[lane];
    mine[0] = __shfl_up_sync(~0U, lane, 3, 8);
    mine[1] = __shfl_down_sync(~0U, lane, 5, 16);
    mine[2] = (unsigned)__shfl_xor_sync(~0U, lane * 0.5, 9);
    mine[3] = __ballot_sync(~0U, lane % 3 == 0);
    mine[4] = __match_any_sync(~0U, lane / 4);
    /* The two sides meet, though they are different instructions. */
    if (lane % 2)
        mine[5] = __shfl_sync(~0U, lane + 100, 0);
    else
        mine[5] = __shfl_sync(~0U, lane + 200, 1) + 1;
    mine[6] = groups::reduce(groups::tiled_partition<4>(groups::this_thread_block()), lane,
                             groups::plus<unsigned>());
    mine[7] = __syncthreads_count(lane > 20) + 100 * __syncthreads_and(lane) +
              1000 * __syncthreads_or(!lane);
    if (lane >= 8)
        mine[8] = __all_sync(~0xffU, lane > 7) + 2 * __any_sync(~0xffU, lane < 8);
}

static void shuffles_and_votes()
{
    auto out = managed<unsigned[10]>(32);
    exchange<<<1, 32>>>(out);
    finish();
    for (unsigned lane = 0; lane < 32; lane++) {
        const unsigned *mine = out[lane];
        EXPECT(mine[0] == (lane % 8 < 3 ? lane : lane - 3));
        EXPECT(mine[1] == (lane % 16 > 10 ? lane : lane + 5));
        EXPECT(mine[2] == (lane ^ 9) / 2 && mine[3] == 0x49249249);
        EXPECT(mine[4] == 15U << lane / 4 * 4 && mine[5] == (lane % 2 ? 200 : 102));
        EXPECT(mine[6] == lane / 4 * 16 + 6 && mine[7] == 1011 && mine[8] == (lane >= 8));
    }
}

struct Tally {
    unsigned wrapped, ored, lock, guarded;
    int least;
    float halves;
    double doubles;
    unsigned long long most;
};

__global__ void contend(Tally *tally)
{
    __shared__ unsigned arrivals;
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    arrivals = 0;
    __syncthreads();
    atomicAdd(&arrivals, 1);
    atomicInc(&tally->wrapped, 99);
    atomicOr(&tally->ored, 1U << i % 20);
    atomicMin(&tally->least, 7 - i);
    atomicAdd(&tally->halves, 0.5f);
    atomicMax(&tally->most, (unsigned long long)i << 33);
    while (atomicCAS(&tally->lock, 0, 1))
        ;
    __threadfence();
    ++*(volatile unsigned *)&tally->guarded;
    __threadfence();
    atomicExch(&tally->lock, 0);
    __syncthreads();
    if (!threadIdx.x)
        atomicAdd(&tally->doubles, (double)arrivals);
}

static void atomics_and_locks()
{
    Tally *tally = managed<Tally>(1);
    contend<<<5, 70>>>(tally);
    finish();
    EXPECT(tally->wrapped == 50 && tally->ored == 0xfffff && tally->least == -342);
    EXPECT(tally->halves == 175 && tally->doubles == 350 && tally->most == 349ULL << 33);
    EXPECT(tally->guarded == 350);
}

__global__ void pass_round(int *values, int turns)
{
    groups::grid_group grid = groups::this_grid();
    for (int turn = 0; turn < turns; turn++) {
        int next = values[(grid.thread_rank() + 70) % grid.size()];
        grid.sync();
        values[grid.thread_rank()] = next;
        grid.sync();
    }
}

static void cooperative_grid()
{
    int *values = managed<int>(640), turns = 3;
    for (int i = 0; i < 640; i++)
        values[i] = i;
    void *arguments[] = {&values, &turns};
    OK(cudaLaunchCooperativeKernel((void *)pass_round, 10, 64, arguments));
    finish();
    for (int i = 0; i < 640; i++)
        EXPECT(values[i] == (i + 210) % 640);
}

__constant__ short weights[4] = {1, -2, 3, -4};
__constant__ int set_by_host;
__device__ int table[3] = {10, 20, 30};
__device__ int *into_table = &table[1];
__managed__ int both_sides = 5;

__device__ __noinline__ int through_generic(const int *pointer)
{
    return *pointer + __isShared(pointer) * 1000;
}

__global__ void visit_spaces(int4 *out, const uchar4 *bytes)
{
    extern __shared__ int dynamic[];
    __shared__ double2 fixed[4];
    int i = threadIdx.x, own = 4;
    dynamic[i] = i;
    fixed[i] = {i * 1.0, i * 2.0};
    __syncthreads();
    const int *pointers[] = {&own, &dynamic[3], into_table, &set_by_host};
    out[i] = {weights[i], through_generic(pointers[i]), (int)fixed[3 - i].y, bytes[i].z};
    atomicAdd(&both_sides, table[2]);
}

static void state_spaces()
{
    int4 *out = managed<int4>(4);
    uchar4 *bytes = managed<uchar4>(4);
    const int chosen = 77, seen[] = {4, 1003, 20, 77};
    for (int i = 0; i < 4; i++)
        bytes[i].z = 250 + i;
    OK(cudaMemcpyToSymbol(set_by_host, &chosen, sizeof chosen));
    both_sides++;
    visit_spaces<<<1, 4, 4 * sizeof(int)>>>(out, bytes);
    finish();
    for (int i = 0; i < 4; i++)
        EXPECT(out[i].x == (i % 2 ? -1 - i : 1 + i) && out[i].y == seen[i] &&
               out[i].z == 6 - 2 * i && out[i].w == 250 + i);
    EXPECT(both_sides == 126);
}

__global__ void use_heap(int *out)
{
    int *own = new int[threadIdx.x + 1];
    own[threadIdx.x] = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = *(volatile int *)&own[threadIdx.x];
    delete[] own;
}

static void device_heap()
{
    int *out = managed<int>(40);
    use_heap<<<1, 40>>>(out);
    finish();
    for (int i = 0; i < 40; i++)
        EXPECT(out[i] == i);
}

__global__ void greet()
{
    if (threadIdx.x == 33)
        printf("%s %3d|%-6.2f|%llx|%c%%\n", "thread", threadIdx.x, 1.5f, 1ULL << 40, 'z');
}

static void printing()
{
    greet<<<1, 64>>>();
    finish();
}

int main(int, char **arguments)
{
    return run_cases(arguments, {CASE(divergence_and_calls), CASE(shuffles_and_votes),
                                 CASE(atomics_and_locks), CASE(cooperative_grid),
                                 CASE(state_spaces), CASE(device_heap), CASE(printing)});
}
