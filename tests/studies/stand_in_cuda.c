/* A stand-in for the CUDA runtime of version CUDART_VERSION, which prints the calls that it gets;
 * with PROGRAM defined, a program that uses it; or with LOADER, one that runs such programs as
 * modules, as Python does. Allocation n lies at (n + 1 + the version's last digit) << 32. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef CUDART_VERSION
#define CUDART_VERSION 13000
#endif

typedef struct {
    unsigned x, y, z;
} Dim3;

int cudaMallocManaged(void **pointer, size_t bytes, unsigned flags);
int cudaMalloc(void **pointer, size_t bytes);
int cudaFree(void *pointer);
int cudaLaunchKernel(const void *kernel, Dim3 grid, Dim3 block, void **values, size_t shared,
                     void *stream);

enum { PLAIN_STREAM = 9, CAPTURING_STREAM = 11 };

#ifdef PROGRAM

/* Each argument is a call: dBYTES and mBYTES allocate, f frees the last, l launches, and c captures
 * a launch. */
int main(int argc, char **argv)
{
    void *last = NULL;
    unsigned launches = 0;
    for (char **word = argv + 1; word < argv + argc; word++)
        if (**word == 'd')
            cudaMalloc(&last, strtoul(*word + 1, NULL, 10));
        else if (**word == 'm')
            cudaMallocManaged(&last, strtoul(*word + 1, NULL, 10), 1);
        else if (**word == 'f')
            cudaFree(last);
        else
            cudaLaunchKernel(NULL, (Dim3){launches++, 2, 3}, (Dim3){4, 5, 6}, NULL, 7,
                             (void *)(uintptr_t)(**word == 'c' ? CAPTURING_STREAM : PLAIN_STREAM));
    return 0;
}

#elif defined(LOADER)

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        ((int (*)(int, const char **))dlsym(dlopen(argv[i], RTLD_NOW), "main"))(
            2, (const char *[]){"", "m4096"});
    return 0;
}

#else

static int device;

static int allocate(const char *kind, void **pointer, size_t bytes)
{
    static uintptr_t count = CUDART_VERSION % 10;
    *pointer = (void *)(++count << 32);
    return printf("%s %zu\n", kind, bytes) < 0;
}

int cudaMallocManaged(void **pointer, size_t bytes, unsigned flags)
{
    return allocate(flags == 1 ? "managed" : "odd", pointer, bytes);
}

int cudaMalloc(void **pointer, size_t bytes)
{
    return allocate("device", pointer, bytes);
}

int cudaFree(void *pointer)
{
    return printf("free %p\n", pointer) < 0;
}

int cudaLaunchKernel(const void *kernel, Dim3 grid, Dim3 block, void **values, size_t shared,
                     void *stream)
{
    return kernel || values || printf("launch %u %u %zu %p\n", grid.x, block.z, shared, stream) < 0;
}

int cudaRuntimeGetVersion(int *version)
{
    *version = CUDART_VERSION;
    return 0;
}

int cudaGetDevice(int *current)
{
    *current = device;
    return 0;
}

/* There are two. */
int cudaSetDevice(int wanted)
{
    device = wanted < 2 ? wanted : device;
    return wanted < 2 ? 0 : 101;
}

int cudaStreamIsCapturing(void *stream, int *status)
{
    *status = (uintptr_t)stream == CAPTURING_STREAM;
    return 0;
}

int cudaGetLastError(void)
{
    return puts("error cleared") < 0;
}

#if CUDART_VERSION >= 13000
typedef struct {
    int type, id;
} Place;
#define NUMBER(place) ((place).type == 2 ? -1 : (place).type == 1 ? (place).id : -99)
#define FLAGS unsigned flags __attribute__((unused)),
#else
typedef int Place;
#define NUMBER(place) (place)
#define FLAGS
#endif

int cudaMemAdvise(const void *start, size_t bytes, int advice, Place place)
{
    return printf("advise %p %zu %d %d\n", start, bytes, advice, NUMBER(place)) < 0;
}

int cudaMemPrefetchAsync(const void *start, size_t bytes, Place place, FLAGS void *stream)
{
    return printf("prefetch %p %zu %d on %d in %d\n", start, bytes, NUMBER(place), device,
                  (int)(uintptr_t)stream) < 0;
}

#endif
