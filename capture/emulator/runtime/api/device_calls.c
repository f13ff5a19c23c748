/* The runtime's calls about devices. */
#include "capture/emulator/runtime/api/calls.h"
#include "capture/emulator/runtime/api/versioned.h"
#include "capture/emulator/runtime/devices.h"
#include "capture/emulator/runtime/memory/heap.h"

enum { MAPS_HOST_MEMORY = 8, HIGHEST_PRIORITY = -5, FOUR_BYTE_BANKS = 1 };

CUDA_CALL(cudaGetDeviceCount, (int *count), (count))
{
    return ANSWER(count, (int)emulation()->devices);
}

CUDA_CALL(cudaGetDevice, (int *device), (device))
{
    return ANSWER(device, current_device());
}

CUDA_CALL(cudaSetDevice, (int device), (device))
{
    if (!device_exists(device))
        return CUDA_INVALID_DEVICE;
    set_current_device(device);
    return CUDA_SUCCESS;
}

CUDA_CALL(cudaChooseDevice, (int *device), (device))
{
    return ANSWER(device, 0);
}

CUDA_CALL(cudaInitDevice, (int device), (device))
{
    return device_exists(device) ? CUDA_SUCCESS : CUDA_INVALID_DEVICE;
}

CUDA_CALL(umsim_cudaGetDeviceProperties, (void *properties, int device, int cuda_major),
          (properties, device, cuda_major))
{
    if (properties && device_exists(device))
        device_describe(device, cuda_major, properties);
    return !properties ? CUDA_INVALID_VALUE : cudaInitDevice_body(device);
}

CUDA_CALL(cudaDeviceGetAttribute, (int *value, int attribute, int device),
          (value, attribute, device))
{
    return device_exists(device) ? ANSWER(value, (int)device_attribute(device, attribute))
                                 : CUDA_INVALID_DEVICE;
}

CUDA_CALL(cudaDeviceGetPCIBusId, (char *text, int room, int device), (text, room, device))
{
    g_snprintf(text, (gulong)MAX(room, 0), "0000:%02X:00.0", device + 1);
    return cudaInitDevice_body(device);
}

CUDA_CALL(cudaDeviceSynchronize, (void), ())
{
    device_synchronise(current_device());
    return CUDA_SUCCESS;
}

CUDA_CALL(cudaDeviceReset, (void), ())
{
    device_synchronise(current_device());
    streams_drain();
    allocations_free_all(current_device());
    heap_forget(current_device());
    return CUDA_SUCCESS;
}

CUDA_CALL(cudaDeviceSetLimit, (int limit, size_t value), (limit, value))
{
    return limit >= 0 && limit < DEVICE_LIMITS
               ? ANSWER(device_limit(current_device(), limit), value)
               : CUDA_UNSUPPORTED_LIMIT;
}

CUDA_CALL(cudaDeviceGetLimit, (size_t * value, int limit), (value, limit))
{
    return limit >= 0 && limit < DEVICE_LIMITS
               ? ANSWER(value, *device_limit(current_device(), limit))
               : CUDA_UNSUPPORTED_LIMIT;
}

CUDA_CALL(cudaMemGetInfo, (size_t * free_bytes, size_t *bytes), (free_bytes, bytes))
{
    uint64_t capacity = emulation()->memory_bytes;
    (void)ANSWER(bytes, capacity);
    (void)ANSWER(free_bytes, capacity - MIN(capacity, allocations_used_bytes(current_device())));
    return CUDA_SUCCESS;
}

/* Every GPU can reach every other. Whether the machine of a replay lets it, is the replay's matter.
 */
CUDA_CALL(cudaDeviceCanAccessPeer, (int *can, int device, int peer), (can, device, peer))
{
    return device_exists(device) && device_exists(peer) ? ANSWER(can, device != peer)
                                                        : CUDA_INVALID_DEVICE;
}

CUDA_CALL(cudaDeviceGetP2PAttribute, (int *value, int attribute, int device, int peer),
          (value, attribute, device, peer))
{
    enum { ACCESS_SUPPORTED = 2, NATIVE_ATOMICS_SUPPORTED = 3 };
    return device_exists(device) && device_exists(peer) && device != peer
               ? ANSWER(value,
                        attribute == ACCESS_SUPPORTED || attribute == NATIVE_ATOMICS_SUPPORTED)
               : CUDA_INVALID_DEVICE;
}

static CudaError set_peer_access(int peer, bool is_enabled, CudaError if_so_already)
{
    if (!device_exists(peer) || peer == current_device())
        return CUDA_INVALID_DEVICE;
    return allocations_set_peer_access(current_device(), peer, is_enabled) ? CUDA_SUCCESS
                                                                           : if_so_already;
}

CUDA_CALL(cudaDeviceEnablePeerAccess, (int peer, unsigned flags), (peer, flags))
{
    return flags ? CUDA_INVALID_VALUE : set_peer_access(peer, true, CUDA_PEER_ALREADY_ENABLED);
}

CUDA_CALL(cudaDeviceDisablePeerAccess, (int peer), (peer))
{
    return set_peer_access(peer, false, CUDA_PEER_NOT_ENABLED);
}

CUDA_CALL(cudaGetDeviceFlags, (unsigned *flags), (flags))
{
    return ANSWER(flags, MAPS_HOST_MEMORY);
}

CUDA_CALL(cudaDeviceGetCacheConfig, (int *preference), (preference))
{
    return ANSWER(preference, 0);
}

CUDA_CALL(cudaDeviceGetSharedMemConfig, (int *banks), (banks))
{
    return ANSWER(banks, FOUR_BYTE_BANKS);
}

CUDA_CALL(cudaDeviceGetStreamPriorityRange, (int *least, int *greatest), (least, greatest))
{
    (void)ANSWER(least, 0);
    (void)ANSWER(greatest, HIGHEST_PRIORITY);
    return CUDA_SUCCESS;
}

/* CUDA 12 still has these older names. */
CUDA_CALL(cudaThreadSynchronize, (void), ())
{
    return cudaDeviceSynchronize_body();
}

CUDA_CALL(cudaThreadExit, (void), ())
{
    return cudaDeviceReset_body();
}
