/* The payload of MESSAGE_OPS. The emulator knows each warp's whole course, so it sends finished
 * ops, where a GPU sends lanes' addresses. */
#pragma once

#include "traces/ops.h"

/* Some of one warp's ops follow, as TraceOp, and then the TraceRun of those that have any. */
typedef struct {
    uint64_t cta;
    uint16_t warp, ops, runs;
    bool needs_lookup; /* some go to a module's variable, or to memory that CUDA did not allocate */
} OpSegment;

/* A full one takes at most 24 KiB. */
enum { MOST_SEGMENT_OPS = 768, MOST_SEGMENT_RUNS = 480 };

static inline size_t segment_bytes(const OpSegment *segment)
{
    return sizeof *segment + segment->ops * sizeof(TraceOp) + segment->runs * sizeof(TraceRun);
}
