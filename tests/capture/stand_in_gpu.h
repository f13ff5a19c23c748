/* Plays the CUDA driver and the GPU for the real injected libraries. A program that links this
 * overrides the Sanitizer API and CUPTI with it. */
#pragma once

#include "capture/ring.h"

#include <sanitizer.h>
#include <stdbool.h>

typedef struct {
    int device;
    bool is_patched; /* its one module */
} Gpu;

typedef struct Kernel Kernel;
struct Kernel {
    const char *symbol;
    uint32_t ctas, warps;
    void (*run)(const Kernel *kernel, RingLaunch *launch);
    uint64_t address, rounds;
};

void gpu_open(Gpu *gpu, int device);
void cuda_tell(Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id, const void *data);
void cuda_call(Gpu *gpu, Sanitizer_CallbackId id, const void *parameters);
void gpu_launch(Gpu *gpu, CUstream stream, const Kernel *kernel);
void gpu_launch_graph(Gpu *gpu, CUstream stream, const Kernel *kernels, unsigned count);

/* The next synchronisation reports a device error. */
void gpu_break(void);

/* As the patches do. Lane i is at `address` + i * `stride`. */
void gpu_put(RingLaunch *launch, WarpInstruction instruction, uint64_t address, int64_t stride);

/* The n-th launch of a thread takes n microseconds. */
bool gpu_is_timing(void);
