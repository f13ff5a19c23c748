/* The runtime's copies and memsets. */
#include "capture/emulator/runtime/api/calls.h"
#include "capture/emulator/runtime/devices.h"
#include "capture/emulator/runtime/work/transfers.h"

/* In place of a stream, for the calls that the host waits for. */
#define AWAITED ((Stream *)3)

static CudaError submit(Stream *handle, Operation *operation, CudaError error)
{
    operation->transfer.is_awaited = handle == AWAITED;
    return call_submit(handle == AWAITED ? NULL : handle, operation, error);
}

static CudaError copy_rows(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                           size_t width, size_t height, int kind, Stream *handle)
{
    Operation operation;
    return submit(handle, &operation,
                  transfer_copy(&operation, (Volume){to, to_pitch, 0},
                                (Volume){from, from_pitch, 0}, (Size3){width, height, 1}, kind));
}

static CudaError copy(void *to, const void *from, size_t bytes, int kind, Stream *handle)
{
    return copy_rows(to, bytes, from, bytes, bytes, 1, kind, handle);
}

static CudaError copy_volume(const Copy3DParameters *parameters, Stream *handle)
{
    Operation operation = {0};
    return submit(handle, &operation, transfer_copy_3d(&operation, parameters));
}

static CudaError copy_between(void *to, int to_device, const void *from, int from_device,
                              size_t bytes, Stream *handle)
{
    return device_exists(to_device) && device_exists(from_device)
               ? copy(to, from, bytes, COPY_TO_DEVICE | COPY_FROM_DEVICE, handle)
               : CUDA_INVALID_DEVICE;
}

static CudaError copy_symbol(const void *symbol, bool is_target, const void *other, size_t bytes,
                             size_t offset, int kind, Stream *handle)
{
    const Allocation *variable = variable_of_host(symbol, current_device());
    if (!variable || offset > variable->range.bytes)
        return variable ? CUDA_INVALID_VALUE : CUDA_INVALID_SYMBOL;
    void *own = (char *)variable->range.address + offset;
    return is_target ? copy(own, other, bytes, kind, handle)
                     : copy((void *)(uintptr_t)other, own, bytes, kind, handle);
}

static CudaError fill(Volume target, int value, Size3 extent, Stream *handle)
{
    Operation operation;
    return submit(handle, &operation, transfer_fill(&operation, target, extent, (uint8_t)value, 1));
}

/* A call that waits, and its twin in a stream. The statement uses `handle`. */
#define LIST(...) __VA_ARGS__
#define WITH_TWIN(name, parameters, arguments, statement)                                          \
    DEFAULT_STREAM_CALL(name, parameters, arguments)                                               \
    {                                                                                              \
        Stream *handle = AWAITED;                                                                  \
        return statement;                                                                          \
    }                                                                                              \
    STREAM_CALL(name##Async, (LIST parameters, Stream * handle), (LIST arguments, handle))         \
    {                                                                                              \
        return statement;                                                                          \
    }

// clang-format off
WITH_TWIN(cudaMemcpy, (void *to, const void *from, size_t bytes, int kind), (to, from, bytes, kind),
          copy(to, from, bytes, kind, handle))
WITH_TWIN(cudaMemcpy2D,
          (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height, int kind),
          (to, to_pitch, from, from_pitch, width, height, kind),
          copy_rows(to, to_pitch, from, from_pitch, width, height, kind, handle))
WITH_TWIN(cudaMemcpy3D, (const Copy3DParameters *parameters), (parameters),
          copy_volume(parameters, handle))
WITH_TWIN(cudaMemcpyPeer, (void *to, int to_device, const void *from, int from_device, size_t bytes),
          (to, to_device, from, from_device, bytes),
          copy_between(to, to_device, from, from_device, bytes, handle))
WITH_TWIN(cudaMemcpyToSymbol, (const void *symbol, const void *from, size_t bytes, size_t offset, int kind),
          (symbol, from, bytes, offset, kind),
          copy_symbol(symbol, true, from, bytes, offset, kind, handle))
WITH_TWIN(cudaMemcpyFromSymbol, (void *to, const void *symbol, size_t bytes, size_t offset, int kind),
          (to, symbol, bytes, offset, kind),
          copy_symbol(symbol, false, to, bytes, offset, kind, handle))
WITH_TWIN(cudaMemset, (void *to, int value, size_t bytes), (to, value, bytes),
          fill((Volume){to, bytes, 0}, value, (Size3){bytes, 1, 1}, handle))
WITH_TWIN(cudaMemset2D, (void *to, size_t pitch, int value, size_t width, size_t height),
          (to, pitch, value, width, height),
          fill((Volume){to, pitch, 0}, value, (Size3){width, height, 1}, handle))
WITH_TWIN(cudaMemset3D, (PitchedPointer to, int value, Size3 extent), (to, value, extent),
          fill(transfer_volume(to, (Size3){0}), value, extent, handle))
// clang-format on

CUDA_CALL(cudaGetSymbolAddress, (void **pointer, const void *symbol), (pointer, symbol))
{
    const Allocation *variable = variable_of_host(symbol, current_device());
    return variable ? ANSWER(pointer, (void *)variable->range.address) : CUDA_INVALID_SYMBOL;
}

CUDA_CALL(cudaGetSymbolSize, (size_t * bytes, const void *symbol), (bytes, symbol))
{
    const Allocation *variable = variable_of_host(symbol, current_device());
    return variable ? ANSWER(bytes, variable->range.bytes) : CUDA_INVALID_SYMBOL;
}
