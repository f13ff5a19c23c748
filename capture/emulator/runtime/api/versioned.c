/* This file is all of the stand-in libcudart.so.CUDA_MAJOR. Its symbols have that version, and the
 * loader takes all others from the emulator. */
#include "capture/emulator/runtime/api/versioned.h"

#define CALL(name, ...)                                                                            \
    EXPORTED CudaError name(__VA_ARGS__);                                                          \
    CudaError name(__VA_ARGS__)

CALL(cudaRuntimeGetVersion, int *version)
{
    *version = CUDA_MAJOR * 1000;
    return CUDA_SUCCESS;
}

/* Later than any toolkit of its kind. */
CALL(cudaDriverGetVersion, int *version)
{
    *version = CUDA_MAJOR * 1000 + 90;
    return CUDA_SUCCESS;
}

CALL(cudaGetDeviceProperties, void *properties, int device)
{
    return umsim_cudaGetDeviceProperties(properties, device, CUDA_MAJOR);
}

#if CUDA_MAJOR >= 13
typedef CudaLocation Place;
#define LOCATION_OF(place) (place)
#define FLAGS unsigned flags,
#define EDGES const void *edges,
#else
typedef int Place;
#define LOCATION_OF(place)                                                                         \
    ((CudaLocation){(place) == DEVICE_CPU ? LOCATION_HOST : LOCATION_DEVICE, place})
#define FLAGS
#define EDGES
static const unsigned flags = 0;
static const void *const edges = NULL;

CALL(cudaGetDeviceProperties_v2, void *properties, int device)
{
    return umsim_cudaGetDeviceProperties(properties, device, CUDA_MAJOR);
}
#endif

CALL(cudaMemAdvise, const void *pointer, size_t bytes, int advice, Place place)
{
    return cudaMemAdvise_v2(pointer, bytes, advice, LOCATION_OF(place));
}

CALL(cudaMemPrefetchAsync, const void *pointer, size_t bytes, Place place, FLAGS Stream *handle)
{
    return cudaMemPrefetchAsync_v2(pointer, bytes, LOCATION_OF(place), flags, handle);
}

CALL(cudaMemPrefetchAsync_ptsz, const void *pointer, size_t bytes, Place place,
     FLAGS Stream *handle)
{
    return cudaMemPrefetchAsync_v2(pointer, bytes, LOCATION_OF(place), flags,
                                   handle ? handle : STREAM_PER_THREAD);
}

CALL(cudaGraphAddDependencies, Graph *graph, Node *const *from, Node *const *to, EDGES size_t count)
{
    return cudaGraphAddDependencies_v2(graph, from, to, edges, count);
}
