/* What a generated kernel's arithmetic costs. A trace knows no machine, so the cost is that on one
 * reference GPU, an H200. */
#pragma once

#include "traces/trace.h"

enum {
    REFERENCE_SMS = 132,
    INSTRUCTIONS_PER_SM_CYCLE = 4,
    TENSOR_MULTIPLY_ADDS_PER_SM_CYCLE = 2048, /* of 16-bit numbers */
};

/* The CTAs of this launch that share an SM. */
uint64_t resident_ctas(const Launch *shape);

/* The `compute` for work that holds an SM for `sm_cycles` per warp. Replay does not make warps
 * compete for issue, so this includes the turns of the other warps that share the SM. */
uint64_t arithmetic_ns(const Launch *shape, double sm_cycles);

static inline uint64_t instructions_ns(const Launch *shape, double instructions)
{
    return arithmetic_ns(shape, instructions / INSTRUCTIONS_PER_SM_CYCLE);
}
