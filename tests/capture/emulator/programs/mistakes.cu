/* Programs that cannot go on. Each first runs a kernel that is whole. */
#include "cases.h"

#include <cassert>
#include <dlfcn.h>

static int *values;

extern "C" {
__global__ void store(int *to, int index)
{
    to[index + threadIdx.x] = 1;
}

__global__ void await(volatile int *flag)
{
    while (*flag != 2)
        ;
}

__global__ void count_evens(unsigned *limit)
{
    for (unsigned i = 0; i != *limit; i += 2)
        limit[1] = i;
}

__global__ void sample(int *out, cudaTextureObject_t texture)
{
    *out = tex1Dfetch<int>(texture, 0);
}

__global__ void insist(int *value)
{
    assert(*value == 5);
}
}

static void past_the_end()
{
    store<<<1, 32>>>(values, 1000);
}

static void after_free()
{
    cudaFree(values);
    store<<<1, 32>>>(values, 0);
}

static void without_peer_access()
{
    cudaSetDevice(1);
    store<<<1, 32>>>(values, 0);
}

static void waiting()
{
    await<<<1, 32>>>(values);
}

static void looping()
{
    count_evens<<<1, 1>>>((unsigned *)values);
}

static void unknown_opcode()
{
    sample<<<1, 1>>>(values, 0);
}

static void unknown_call()
{
    cudaArray_t array;
    cudaChannelFormatDesc format = {};
    cudaMallocArray(&array, &format, 1);
}

/* As cuBLAS does, which has a runtime of its own inside. */
static void driver()
{
    ((int (*)(unsigned))dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuInit"))(0);
}

static void assertion()
{
    insist<<<1, 1>>>(values);
}

int main(int, char **arguments)
{
    OK(cudaMalloc(&values, 1024 * sizeof *values));
    store<<<1, 32>>>(values, 0);
    run_cases(arguments, {CASE(past_the_end), CASE(after_free), CASE(without_peer_access),
                          CASE(waiting), CASE(looping), CASE(unknown_opcode), CASE(unknown_call),
                          CASE(driver), CASE(assertion)});
    finish();
}
