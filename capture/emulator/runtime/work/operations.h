/* What a stream or a graph can be given to do. */
#pragma once

#include "capture/emulator/runtime/modules.h"

typedef enum {
    OPERATION_NOTHING,
    OPERATION_LAUNCH,
    OPERATION_COPY,
    OPERATION_FILL,
    OPERATION_PREFETCH,
    OPERATION_DISCARD,
    OPERATION_CALL_HOST,
} OperationKind;

typedef struct {
    Kernel *kernel;
    Dim3 grid, block;
    uint32_t dynamic_shared_bytes;
    bool is_cooperative;
    GBytes *parameters;
} LaunchRequest;

/* One end of a copy, which has slices of rows. */
typedef struct {
    const void *pointer;
    size_t row_pitch, slice_pitch;
} Volume;

typedef struct {
    Volume target, source;
    Size3 extent;
    bool is_awaited;
    uint32_t value, value_bytes; /* of a fill */
} Transfer;

typedef struct {
    void (*function)(void *user);
    void (*callback)(Stream *stream, CudaError status, void *user); /* in its place */
    Stream *handle;
    void *user;
} HostCall;

typedef struct {
    OperationKind kind;
    union {
        LaunchRequest launch;
        Transfer transfer;
        Hint prefetch; /* or discard */
        HostCall call;
    };
} Operation;

static inline Operation operation_copy(const Operation *operation)
{
    if (operation->kind == OPERATION_LAUNCH)
        g_bytes_ref(operation->launch.parameters);
    return *operation;
}

static inline void operation_clear(Operation *operation)
{
    if (operation->kind == OPERATION_LAUNCH)
        g_bytes_unref(operation->launch.parameters);
    operation->kind = OPERATION_NOTHING;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Operation, operation_clear)
