/* The payload of MESSAGE_OPS. The emulator knows each warp's whole course, so it sends finished
 * ops, where a GPU sends lanes' addresses. */
#pragma once

#include "traces/ops.h"

/* Of a segment's ops, give or take the last. */
enum { FULL_SEGMENT_BYTES = 16 << 10 };

/* Some of one warp's ops follow, as TraceOp, each with its TraceRun after it. */
typedef struct {
    uint64_t cta;
    uint32_t warp, bytes;
} OpSegment;
