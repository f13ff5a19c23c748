/* What a trace's kernels do, counted from their ops and by none of the product's own counting. */
#pragma once

#include "traces/trace.h"

typedef struct {
    uint64_t kernels, ctas, accesses, pages_4k, sector_bytes;
    uint64_t ops[OP_GRIDBAR + 1];
    uint64_t digest; /* of every address */
} Census;

/* Fails the test if an access is outside every allocation. */
Census census_of(const char *source);
void assert_ops_are_allocated(const Trace *trace, OpSpan ops);

/* The kernel items called `name`, or all of them if it is null. */
GPtrArray *kernels_named(const Trace *trace, const char *name);

AddressRange allocation_named(const Trace *trace, const char *name);

/* The AddressRange of each item of one kind; of a host access, its first. */
GArray *ranges_of(const Trace *trace, ItemKind kind);

#define range_at(ranges, index) g_array_index(ranges, AddressRange, index)

/* How often the kernel's accesses of one kind touch each sector of `range`, as a uint32_t each. */
GArray *sector_touches(const TraceItem *kernel, OpKind kind, AddressRange range);

#define touches_at(touches, sector) g_array_index(touches, uint32_t, sector)

/* The bytes of the named allocation that they touch at all, in whole sectors. */
uint64_t touched_bytes(const Trace *trace, const TraceItem *kernel, OpKind kind, const char *name);

/* A letter for each op of one warp: r, w, a, '.' for a wait, c for compute, '|' for a barrier. */
char *warp_outline(const TraceItem *kernel, uint64_t cta, uint32_t warp);

/* A letter for each item but allocations: R and W for the host, F for a fill, K for a kernel. */
char *program_outline(const Trace *trace);
