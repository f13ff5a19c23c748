#include "traces/workloads/toolkit/arithmetic.h"

#include <math.h>

#define CYCLES_PER_NS 1.98
#define SHARED_BYTES_PER_SM (228 * KIB)

enum { WARPS_PER_SM = 64, REGISTERS_PER_SM = 65536 };

uint64_t resident_ctas(const Launch *shape)
{
    uint64_t warps = launch_warps_per_cta(shape);
    uint64_t ctas = MIN(divide_up(launch_ctas(shape), REFERENCE_SMS), WARPS_PER_SM / warps);
    if (shape->registers)
        ctas = MIN(ctas, REGISTERS_PER_SM / (shape->registers * warps * WARP_LANES));
    if (shape->shared_bytes)
        ctas = MIN(ctas, SHARED_BYTES_PER_SM / shape->shared_bytes);
    return MAX(ctas, 1);
}

uint64_t arithmetic_ns(const Launch *shape, double sm_cycles)
{
    uint64_t resident_warps = resident_ctas(shape) * launch_warps_per_cta(shape);
    return (uint64_t)ceil(sm_cycles * (double)resident_warps / CYCLES_PER_NS);
}
