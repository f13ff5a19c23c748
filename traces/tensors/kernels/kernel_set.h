/* The kernels made for one trace. Launches with the same arguments share one body. */
#pragma once

#include "traces/workloads/toolkit/program.h"

/* A little under the 795 that cuBLAS reaches on an H100 at its best shape
 * (stas00/ml-engineering). */
#define HALF_PRECISION_TFLOPS 750

/* How fast a whole reference GPU multiplies. */
typedef struct {
    double tflops;
    bool uses_tensor_cores;
} MultiplyRate;

typedef struct {
    Trace *trace;
    GHashTable *bodies;
    double accessed_bytes; /* an estimate, over all launches */
} KernelSet;

KernelSet kernel_set_new(Trace *trace);
void kernel_set_clear(KernelSet *kernels);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KernelSet, kernel_set_clear)

/* The arguments are compared as bytes, so they must be whole 64-bit words with no padding. */
TraceItem kernel_set_launch(KernelSet *kernels, const char *name, Launch shape, WarpProgram program,
                            const void *arguments, size_t argument_bytes);

/* Scales the rate for 16-bit numbers as an H100's data sheet does. */
MultiplyRate multiply_rate(double half_precision_tflops, uint64_t element_bytes, bool uses_tf32);

/* The `compute` of each warp of a CTA that does `multiply_adds` in all. */
double multiply_ns(const Launch *shape, MultiplyRate rate, double multiply_adds);

/* A grid of any length, in CTAs of `warps`. */
Launch shape_of_ctas(uint64_t ctas, uint32_t warps, uint32_t registers);
