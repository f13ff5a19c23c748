/* The emulator's calls behind those whose parameters differ between CUDA 12 and 13. */
#pragma once

#include "capture/client/channel.h"
#include "capture/emulator/runtime/cuda_types.h"

typedef struct Node Node;

EXPORTED CudaError umsim_cudaGetDeviceProperties(void *properties, int device, int cuda_major);
EXPORTED CudaError cudaMemAdvise_v2(const void *pointer, size_t bytes, int advice,
                                    CudaLocation place);
EXPORTED CudaError cudaMemPrefetchAsync_v2(const void *pointer, size_t bytes, CudaLocation place,
                                           unsigned flags, Stream *handle);
EXPORTED CudaError cudaGraphAddDependencies_v2(Graph *graph, Node *const *from, Node *const *to,
                                               const void *edges, size_t count);
