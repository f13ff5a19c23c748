/* What the analytic GPU models count. A superstep ends with a launch or at a grid barrier. Cache
 * hits come from the machine's L1 and L2, fed in the order of access_order.h. */
#pragma once

#include "models/analytic/profile/access_order.h"

typedef enum { LEVEL_L1, LEVEL_L2, LEVEL_MEMORY, LEVELS } MemoryLevel;

/* One GPU's part of a superstep. Accesses are warp instructions. */
typedef struct {
    double accesses[LEVELS]; /* by the farthest level that they reach */
    double waits[LEVELS];    /* groups of loads that a warp waits for together, likewise */
    double bytes[LEVELS];    /* that reach each level */
    double lines, stores, stored_bytes, barriers, compute_ns;
    double uncached_waits; /* for L1 misses; in a timed capture, at each turn of a loop too */
    double link_bytes[2];  /* to and from this GPU, with pages homed where first touched */
    double share_of_launch, resident_warps;
} GpuCounts;

/* Only `launch` is required. */
typedef struct {
    void *user;
    /* Once it has ended. `counts` has an entry for each GPU of each superstep. */
    void (*launch)(void *user, const TraceItem *kernel, const GpuCounts *counts, size_t supersteps);
    void (*other_item)(void *user, const TraceItem *item);
    void (*line_past_l1)(void *user, unsigned gpu, OpKind kind, uint64_t line, unsigned sectors);
} SuperstepVisitor;

bool supersteps_visit(const Trace *trace, const AnalyticTarget *target,
                      const SuperstepVisitor *visitor, GError **error);

static inline double sum_of_levels(const double counts[LEVELS])
{
    return counts[LEVEL_L1] + counts[LEVEL_L2] + counts[LEVEL_MEMORY];
}
