/* Who uses which part of each allocation, and in which launches: what hints are planned from. */
#pragma once

#include "models/analytic/profile/access_order.h"

/* Offsets within an allocation; empty if `end` is 0. */
typedef struct {
    uint64_t first, end;
} Stretch;

/* One GPU's accesses in one launch. */
typedef struct {
    uint64_t launch;
    unsigned gpu;
    Stretch touched;
    Stretch from_cpu; /* what the CPU has touched since the launch before that used it */
} Use;

typedef struct {
    const TraceItem *item;
    size_t index;                                 /* among all allocations */
    uint64_t order, nth, same_size, launch_count; /* as hints count them */
    uint64_t piece_bytes, pieces;
    float *traffic; /* bytes that get past L1, for each GPU of each piece; null if it is unused */
    double total_traffic;
    uint32_t gpus;
    bool is_written, is_shared; /* by GPUs */
    GArray *uses;
    Stretch from_cpu;
} Usage;

/* A Usage for each allocation that takes hints and that kernels touch, in program order. */
GPtrArray *usage_survey(const Trace *trace, const AnalyticTarget *target, GError **error);
