/* Shorthand for the host side of a generated program. */
#pragma once

#include "traces/workloads/workload.h"

enum { FLOAT_BYTES = 4, THREADS_PER_CTA = 256, WARPS_PER_CTA = THREADS_PER_CTA / WARP_LANES };

typedef struct {
    Trace *trace;
    uint64_t next_address;
} Program;

Program program_begin(Trace *trace);

/* A managed array that starts a 2 MiB block of its own. */
AddressRange program_allocate(Program *program, const char *name, uint64_t bytes);

void program_host_write(Program *program, AddressRange range);
void program_host_read(Program *program, AddressRange range);

/* A kernel item with a one-dimensional grid and a new body. */
TraceItem program_kernel(Program *program, const char *name, uint64_t ctas, uint32_t threads,
                         WarpProgram warp_program, const void *arguments, size_t argument_bytes);

/* For a kernel with a thread per element: this warp's first element and how many it has. */
static inline uint32_t warp_elements(const WarpPosition *at, uint64_t elements, uint64_t *first)
{
    *first = (at->cta * WARPS_PER_CTA + at->warp) * WARP_LANES;
    return *first < elements ? (uint32_t)MIN(WARP_LANES, elements - *first) : 0;
}
