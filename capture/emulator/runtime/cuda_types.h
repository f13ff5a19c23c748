/* The little of CUDA's runtime headers that the stand-in needs, so that it builds without them.
 * These are alike in CUDA 12 and 13. Handles are pointers to the stand-in's own objects. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* cudaError_t */
typedef enum {
    CUDA_SUCCESS = 0,
    CUDA_INVALID_VALUE = 1,
    CUDA_OUT_OF_MEMORY = 2,
    CUDA_INVALID_CONFIGURATION = 9,
    CUDA_INVALID_PITCH = 12,
    CUDA_INVALID_SYMBOL = 13,
    CUDA_INVALID_DIRECTION = 21,
    CUDA_MISSING_CONFIGURATION = 52,
    CUDA_INVALID_FUNCTION = 98,
    CUDA_INVALID_DEVICE = 101,
    CUDA_UNSUPPORTED_LIMIT = 215,
    CUDA_INVALID_HANDLE = 400,
    CUDA_ILLEGAL_STATE = 401,
    CUDA_NOT_READY = 600,
    CUDA_PEER_ALREADY_ENABLED = 704,
    CUDA_PEER_NOT_ENABLED = 705,
    CUDA_ALREADY_REGISTERED = 712,
    CUDA_NOT_REGISTERED = 713,
    CUDA_COOPERATIVE_TOO_LARGE = 720,
    CUDA_CAPTURE_UNSUPPORTED = 900,
    CUDA_GRAPH_UPDATE_FAILURE = 910,
} CudaError;

typedef struct {
    unsigned x, y, z;
} Dim3;

enum { LOCATION_DEVICE = 1, LOCATION_HOST = 2, LAST_HOST_LOCATION = 4 };

typedef struct {
    int type, id;
} CudaLocation;

/* cudaMemcpyKind has a bit for each end that is on a device, but for the last. */
enum { COPY_TO_DEVICE = 1, COPY_FROM_DEVICE = 2, COPY_DEFAULT = 4 };

/* cudaPos and cudaExtent */
typedef struct {
    size_t x, y, z;
} Size3;

typedef struct {
    void *pointer;
    size_t pitch, width, height;
} PitchedPointer;

typedef struct {
    void *array;
    Size3 position;
    PitchedPointer pitched;
} CopyEnd3D;

typedef struct {
    CopyEnd3D source, target;
    Size3 extent;
    int kind;
} Copy3DParameters;

typedef struct Stream Stream;
typedef struct Event Event;
typedef struct Graph Graph;

#define STREAM_LEGACY ((Stream *)1)
#define STREAM_PER_THREAD ((Stream *)2)
