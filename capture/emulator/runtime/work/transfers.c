#include "capture/emulator/runtime/work/transfers.h"

#include <string.h>

enum { SETUP_NS = 2000, BYTES_PER_NS = 50 };

static bool is_empty(Size3 extent)
{
    return !extent.x || !extent.y || !extent.z;
}

static char *memory_of(Volume volume, Size3 extent, bool must_be_allocated)
{
    size_t bytes =
        (extent.z - 1) * volume.slice_pitch + (extent.y - 1) * volume.row_pitch + extent.x;
    return allocation_memory(volume.pointer, bytes, must_be_allocated);
}

static CudaError check(Volume volume, Size3 extent, bool must_be_allocated)
{
    if (is_empty(extent))
        return CUDA_SUCCESS;
    if (extent.y > 1 && volume.row_pitch < extent.x)
        return CUDA_INVALID_PITCH;
    return memory_of(volume, extent, must_be_allocated) ? CUDA_SUCCESS : CUDA_INVALID_VALUE;
}

CudaError transfer_copy(Operation *operation, Volume target, Volume source, Size3 extent, int kind)
{
    *operation = (Operation){is_empty(extent) ? OPERATION_NOTHING : OPERATION_COPY,
                             .transfer = {target, source, .extent = extent}};
    if (kind < 0 || kind > COPY_DEFAULT)
        return CUDA_INVALID_DIRECTION;
    CudaError error = check(target, extent, kind & COPY_TO_DEVICE);
    return error ? error : check(source, extent, kind & COPY_FROM_DEVICE);
}

Volume transfer_volume(PitchedPointer pitched, Size3 position)
{
    size_t slice_pitch = pitched.pitch * pitched.height;
    return (Volume){(char *)pitched.pointer + position.z * slice_pitch +
                        position.y * pitched.pitch + position.x,
                    pitched.pitch, slice_pitch};
}

CudaError transfer_copy_3d(Operation *operation, const Copy3DParameters *parameters)
{
    if (!parameters || parameters->source.array || parameters->target.array)
        return CUDA_INVALID_VALUE;
    return transfer_copy(operation,
                         transfer_volume(parameters->target.pitched, parameters->target.position),
                         transfer_volume(parameters->source.pitched, parameters->source.position),
                         parameters->extent, parameters->kind);
}

CudaError transfer_fill(Operation *operation, Volume target, Size3 extent, uint32_t value,
                        uint32_t value_bytes)
{
    *operation = (Operation){is_empty(extent) ? OPERATION_NOTHING : OPERATION_FILL,
                             .transfer = {target, target, extent, false, value, value_bytes}};
    return check(target, extent, true);
}

bool transfer_uses_pageable_memory(const Operation *operation)
{
    return operation->kind == OPERATION_COPY &&
           (!allocation_over(operation->transfer.source.pointer, 1) ||
            !allocation_over(operation->transfer.target.pointer, 1));
}

static Rows rows_of(Volume volume, size_t slice)
{
    return (Rows){(uintptr_t)volume.pointer + slice * volume.slice_pitch, volume.row_pitch};
}

void transfer_announce(const Operation *operation, Message where)
{
    const Transfer *transfer = &operation->transfer;
    Size3 extent = transfer->extent;
    bool slices_adjoin = transfer->target.slice_pitch == extent.y * transfer->target.row_pitch &&
                         transfer->source.slice_pitch == extent.y * transfer->source.row_pitch;
    where.kind = operation->kind == OPERATION_COPY ? MESSAGE_COPY : MESSAGE_FILL;
    where.copy.row_bytes = extent.x;
    where.copy.rows = slices_adjoin ? extent.y * extent.z : extent.y;
    where.copy.is_asynchronous = !transfer->is_awaited;
    for (size_t slice = 0; slice < (slices_adjoin ? 1 : extent.z); slice++) {
        where.copy.target = rows_of(transfer->target, slice);
        where.copy.source = rows_of(transfer->source, slice);
        session_send(where);
    }
}

static void fill_row(char *row, const Transfer *transfer)
{
    if (transfer->value_bytes == 1)
        memset(row, (int)transfer->value, transfer->extent.x);
    for (size_t done = 0; transfer->value_bytes > 1 && done < transfer->extent.x;
         done += transfer->value_bytes)
        memcpy(row + done, &transfer->value, transfer->value_bytes);
}

uint64_t transfer_run(const Operation *operation)
{
    const Transfer *transfer = &operation->transfer;
    Size3 extent = transfer->extent;
    char *target = memory_of(transfer->target, extent, false),
         *source = memory_of(transfer->source, extent, false);
    if (!target || !source)
        session_fail(
            "a copy or memset uses memory that has been freed since it was made; fix the program");
    for (size_t slice = 0; slice < extent.z; slice++)
        for (size_t row = 0; row < extent.y; row++) {
            char *to =
                target + slice * transfer->target.slice_pitch + row * transfer->target.row_pitch;
            if (operation->kind == OPERATION_FILL)
                fill_row(to, transfer);
            else
                memmove(to,
                        source + slice * transfer->source.slice_pitch +
                            row * transfer->source.row_pitch,
                        extent.x);
        }
    return SETUP_NS + extent.x * extent.y * extent.z / BYTES_PER_NS;
}
