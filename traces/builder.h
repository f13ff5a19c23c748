/* Makes a Trace from text or foreign input in one pass. Bodies are packed into a temporary file,
 * so memory does not grow with their length. */
#pragma once

#include "traces/trace.h"

typedef struct TraceBuilder TraceBuilder;

TraceBuilder *builder_new(const char *name, const char *format, GError **error);
void builder_free(TraceBuilder *builder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TraceBuilder, builder_free)

/* The trace so far: for meta, warnings, and amending items. */
Trace *builder_trace(TraceBuilder *builder);

/* Errors from these four are not located. A kernel's body follows its item, with CTAs ascending,
 * and within a CTA, warps ascending. Ops are copied, with their runs. */
bool builder_add_item(TraceBuilder *builder, const TraceItem *item, GError **error);
bool builder_begin_cta(TraceBuilder *builder, uint64_t cta, GError **error);
bool builder_begin_warp(TraceBuilder *builder, uint64_t warp, GError **error);
bool builder_add_op(TraceBuilder *builder, const TraceOp *op, GError **error);

/* Hands over the trace. */
Trace *builder_finish(TraceBuilder *builder, GError **error);
