/* Plays the CUDA driver and the GPU for the real injected libraries. A program that links this
 * overrides the Sanitizer API with it. It follows the API's headers, and where they are silent or
 * others have found otherwise, it does what is worst for the tool. */
#pragma once

#include "capture/ring.h"

#include <sanitizer.h>
#include <stdbool.h>

typedef struct {
    int device;
    bool is_patched; /* its one module */
    unsigned patchings;
} Gpu;

typedef struct Kernel Kernel;

/* What a running kernel's patches see. */
typedef struct {
    const Kernel *kernel;
    const RingArgument *argument;
    uint64_t grid_id;
    bool is_patched;
} Grid;

struct Kernel {
    const char *symbol;
    uint32_t ctas, warps;
    void (*run)(const Kernel *kernel, const Grid *grid);
    uint64_t address, rounds;
};

typedef struct {
    Gpu *gpu;
    const Kernel *kernels;
    unsigned count;
    bool is_patched; /* the code as it was when the graph was instantiated */
} Graph;

/* Whether QUIRKS in the environment names it. */
bool has_quirk(const char *name);

void gpu_open(Gpu *gpu, int device);
Sanitizer_StreamHandle handle_of(Gpu *gpu, CUstream stream);
void cuda_tell(Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id, const void *data);
void cuda_call(Gpu *gpu, Sanitizer_CallbackId id, const void *parameters);
void gpu_launch(Gpu *gpu, CUstream stream, const Kernel *kernel);
Graph gpu_instantiate(Gpu *gpu, const Kernel *kernels, unsigned count);
void gpu_launch_graph(Graph graph, CUstream stream);

/* The next synchronisation reports a device error. */
void gpu_break(void);

/* As the patches do, which emulator/programs/patches.cu holds to the same. Lane i is at `address` +
 * i * `stride`. */
void gpu_put(const Grid *grid, WarpInstruction instruction, uint64_t address, int64_t stride);
RingTotals *gpu_totals(const Grid *grid);
