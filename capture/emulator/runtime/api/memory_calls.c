/* The runtime's calls that allocate memory, and that advise on it. */
#include "capture/emulator/runtime/api/calls.h"
#include "capture/emulator/runtime/api/versioned.h"
#include "capture/emulator/runtime/devices.h"
#include "capture/emulator/runtime/memory/host_memory.h"

enum { PITCH_ALIGNMENT = 512, READ_MOSTLY_UNSET = 2, PREFERRED_UNSET = 4, LAST_ADVICE = 6 };

static CudaError allocate(void **pointer, size_t bytes, Origin origin, int device)
{
    const Allocation *allocation = pointer && bytes ? allocation_new(origin, device, bytes) : NULL;
    if (pointer && bytes && !allocation)
        return CUDA_OUT_OF_MEMORY;
    return ANSWER(pointer, allocation ? (void *)allocation->range.address : NULL);
}

/* The allocation that the program may free by that pointer, or null. */
static Allocation *starting_at(const void *pointer, bool is_pinned)
{
    Allocation *allocation = allocation_over(pointer, 1);
    return allocation && allocation->range.address == (uintptr_t)pointer &&
                   !allocation->is_variable && (allocation->origin == ORIGIN_PINNED) == is_pinned
               ? allocation
               : NULL;
}

static CudaError release(const void *pointer, bool is_pinned, bool is_registered)
{
    const Allocation *allocation = starting_at(pointer, is_pinned);
    if (!allocation || !allocation->chunk != is_registered)
        return is_registered ? CUDA_NOT_REGISTERED : pointer ? CUDA_INVALID_VALUE : CUDA_SUCCESS;
    streams_drain();
    allocation_free(starting_at(pointer, is_pinned));
    return CUDA_SUCCESS;
}

CUDA_CALL(cudaMalloc, (void **pointer, size_t bytes), (pointer, bytes))
{
    return allocate(pointer, bytes, ORIGIN_DEVICE, current_device());
}

CUDA_CALL(cudaMallocManaged, (void **pointer, size_t bytes), (pointer, bytes))
{
    return allocate(pointer, bytes, ORIGIN_MANAGED, current_device());
}

CUDA_CALL(cudaMallocPitch, (void **pointer, size_t *pitch, size_t width, size_t height),
          (pointer, pitch, width, height))
{
    size_t row_bytes = divide_up(width, PITCH_ALIGNMENT) * PITCH_ALIGNMENT, bytes = 0;
    if (row_bytes < width || __builtin_mul_overflow(row_bytes, height, &bytes))
        return CUDA_OUT_OF_MEMORY;
    return ANSWER(pitch, row_bytes) ? CUDA_INVALID_VALUE : cudaMalloc_body(pointer, bytes);
}

CUDA_CALL(cudaMalloc3D, (PitchedPointer * pitched, Size3 extent), (pitched, extent))
{
    return ANSWER(pitched, ((PitchedPointer){.width = extent.x, .height = extent.y}))
               ? CUDA_INVALID_VALUE
               : cudaMallocPitch_body(&pitched->pointer, &pitched->pitch, extent.x,
                                      extent.y * extent.z);
}

CUDA_CALL(cudaFree, (void *pointer), (pointer))
{
    return release(pointer, false, false);
}

CUDA_CALL(cudaHostAlloc, (void **pointer, size_t bytes, unsigned flags), (pointer, bytes, flags))
{
    CudaError error = allocate(pointer, bytes, ORIGIN_PINNED, current_device());
    if (!error && bytes)
        allocation_over(*pointer, 1)->flags = flags;
    return error;
}

CUDA_CALL(cudaMallocHost, (void **pointer, size_t bytes), (pointer, bytes))
{
    return cudaHostAlloc_body(pointer, bytes, 0);
}

CUDA_CALL(cudaFreeHost, (void *pointer), (pointer))
{
    return release(pointer, true, false);
}

CUDA_CALL(cudaHostRegister, (void *pointer, size_t bytes, unsigned flags), (pointer, bytes, flags))
{
    if (!pointer || !bytes)
        return CUDA_INVALID_VALUE;
    if (allocation_over(pointer, bytes))
        return CUDA_ALREADY_REGISTERED;
    allocation_register(pointer, bytes)->flags = flags;
    return CUDA_SUCCESS;
}

CUDA_CALL(cudaHostUnregister, (void *pointer), (pointer))
{
    return release(pointer, true, true);
}

CUDA_CALL(cudaHostGetDevicePointer, (void **on_device, void *pointer), (on_device, pointer))
{
    const Allocation *allocation = allocation_over(pointer, 1);
    return allocation &&
                   (allocation->origin == ORIGIN_PINNED || allocation->origin == ORIGIN_MANAGED)
               ? ANSWER(on_device, pointer)
               : CUDA_INVALID_VALUE;
}

CUDA_CALL(cudaHostGetFlags, (unsigned *flags, void *pointer), (flags, pointer))
{
    const Allocation *allocation = allocation_over(pointer, 1);
    return allocation && allocation->origin == ORIGIN_PINNED ? ANSWER(flags, allocation->flags)
                                                             : CUDA_INVALID_VALUE;
}

typedef struct {
    enum {
        MEMORY_TYPE_UNREGISTERED,
        MEMORY_TYPE_HOST,
        MEMORY_TYPE_DEVICE,
        MEMORY_TYPE_MANAGED
    } type;
    int device;
    const void *on_device, *on_host;
} PointerAttributes;

CUDA_CALL(cudaPointerGetAttributes, (PointerAttributes * attributes, const void *pointer),
          (attributes, pointer))
{
    const int no_device = -2;
    const Allocation *allocation = allocation_over(pointer, 1);
    PointerAttributes found = {MEMORY_TYPE_UNREGISTERED, no_device, NULL, pointer};
    if (allocation)
        found = (PointerAttributes){allocation->origin == ORIGIN_PINNED    ? MEMORY_TYPE_HOST
                                    : allocation->origin == ORIGIN_MANAGED ? MEMORY_TYPE_MANAGED
                                                                           : MEMORY_TYPE_DEVICE,
                                    allocation->device, pointer, pointer};
    found.on_host = found.type == MEMORY_TYPE_DEVICE ? NULL : found.on_host;
    return ANSWER(attributes, found);
}

/* A device has one pool, whose handle is its number plus 1. */
CUDA_CALL(cudaDeviceGetDefaultMemPool, (uintptr_t * pool, int device), (pool, device))
{
    return device_exists(device) ? ANSWER(pool, (uintptr_t)device + 1) : CUDA_INVALID_DEVICE;
}

CUDA_CALL(cudaDeviceGetMemPool, (uintptr_t * pool, int device), (pool, device))
{
    return cudaDeviceGetDefaultMemPool_body(pool, device);
}

typedef struct {
    int allocation_type, handle_types;
    CudaLocation location;
} PoolProperties;

CUDA_CALL(cudaMemPoolCreate, (uintptr_t * pool, const PoolProperties *properties),
          (pool, properties))
{
    if (properties && properties->location.type != LOCATION_DEVICE)
        session_refuse("cudaMemPoolCreate for memory that is not a device's");
    return properties ? cudaDeviceGetDefaultMemPool_body(pool, properties->location.id)
                      : CUDA_INVALID_VALUE;
}

STREAM_CALL(cudaMallocFromPoolAsync, (void **pointer, size_t bytes, uintptr_t pool, Stream *handle),
            (pointer, bytes, pool, handle))
{
    return !stream_of(handle) || pool - 1 >= emulation()->devices
               ? CUDA_INVALID_HANDLE
               : allocate(pointer, bytes, ORIGIN_POOL, (int)pool - 1);
}

STREAM_CALL(cudaMallocAsync, (void **pointer, size_t bytes, Stream *handle),
            (pointer, bytes, handle))
{
    const Stream *stream = stream_of(handle);
    return stream ? allocate(pointer, bytes, ORIGIN_POOL, stream->device) : CUDA_INVALID_HANDLE;
}

/* What a graph frees it will use at each launch, so that memory stays. */
STREAM_CALL(cudaFreeAsync, (void *pointer, Stream *handle), (pointer, handle))
{
    const Stream *stream = stream_of(handle);
    return !stream           ? CUDA_INVALID_HANDLE
           : stream->capture ? CUDA_SUCCESS
                             : release(pointer, false, false);
}

static CudaError make_hint(Hint *hint, const void *pointer, size_t bytes, int advice,
                           CudaLocation place)
{
    const Allocation *allocation = allocation_over(pointer, 1);
    bool needs_place = advice != PREFERRED_UNSET && (!advice || advice > READ_MOSTLY_UNSET);
    Region region;
    host_memory_forget();
    *hint = (Hint){(uintptr_t)pointer, bytes, (uint32_t)advice,
                   place.type == LOCATION_DEVICE ? place.id : DEVICE_CPU};
    if (!bytes || !allocation_memory(pointer, bytes, false) ||
        (allocation ? allocation->origin != ORIGIN_MANAGED
                    : !host_memory_find(hint->address, &region)) ||
        (needs_place && (place.type < LOCATION_DEVICE || place.type > LAST_HOST_LOCATION)))
        return CUDA_INVALID_VALUE;
    return needs_place && place.type == LOCATION_DEVICE && !device_exists(place.id)
               ? CUDA_INVALID_DEVICE
               : CUDA_SUCCESS;
}

CUDA_CALL(cudaMemAdvise_v2, (const void *pointer, size_t bytes, int advice, CudaLocation place),
          (pointer, bytes, advice, place))
{
    Message message = {.kind = MESSAGE_ADVISE};
    CudaError error = advice < 1 || advice > LAST_ADVICE
                          ? CUDA_INVALID_VALUE
                          : make_hint(&message.hint, pointer, bytes, advice, place);
    if (!error)
        session_send(message);
    return error;
}

STREAM_CALL(cudaMemPrefetchAsync_v2,
            (const void *pointer, size_t bytes, CudaLocation place, unsigned flags, Stream *handle),
            (pointer, bytes, place, flags, handle))
{
    Operation operation = {.kind = OPERATION_PREFETCH};
    return call_submit(handle, &operation,
                       flags ? CUDA_INVALID_VALUE
                             : make_hint(&operation.prefetch, pointer, bytes, 0, place));
}

/* Each place is for the ranges from its index up to the next place's. */
STREAM_CALL(cudaMemPrefetchBatchAsync,
            (void **pointers, const size_t *sizes, size_t count, const CudaLocation *places,
             const size_t *firsts, size_t place_count, uint64_t flags, Stream *handle),
            (pointers, sizes, count, places, firsts, place_count, flags, handle))
{
    CudaError error = place_count && !flags ? CUDA_SUCCESS : CUDA_INVALID_VALUE;
    for (size_t i = 0, place = 0; !error && i < count; i++) {
        place += place + 1 < place_count && firsts[place + 1] <= i;
        error = cudaMemPrefetchAsync_v2_body(pointers[i], sizes[i], places[place], 0, handle);
    }
    return error;
}

/* CUDA leaves the content undefined, so it may as well stay. */
STREAM_CALL(cudaMemDiscardBatchAsync,
            (void **pointers, const size_t *sizes, size_t count, uint64_t flags, Stream *handle),
            (pointers, sizes, count, flags, handle))
{
    CudaError error = count && !flags ? CUDA_SUCCESS : CUDA_INVALID_VALUE;
    for (size_t i = 0; !error && i < count; i++) {
        Operation operation = {.kind = OPERATION_DISCARD};
        error = call_submit(handle, &operation,
                            make_hint(&operation.prefetch, pointers[i], sizes[i], 0,
                                      (CudaLocation){LAST_HOST_LOCATION, 0}));
    }
    return error;
}

STREAM_CALL(cudaMemDiscardAndPrefetchBatchAsync,
            (void **pointers, const size_t *sizes, size_t count, const CudaLocation *places,
             const size_t *firsts, size_t place_count, uint64_t flags, Stream *handle),
            (pointers, sizes, count, places, firsts, place_count, flags, handle))
{
    CudaError error = cudaMemDiscardBatchAsync_body(pointers, sizes, count, flags, handle);
    return error ? error
                 : cudaMemPrefetchBatchAsync_body(pointers, sizes, count, places, firsts,
                                                  place_count, flags, handle);
}
