/* Turns what a warp does into the ops of a trace. */
#pragma once

#include "capture/emulator/machine/state.h"

void warp_trace_init(WarpTrace *trace);
void warp_trace_clear(WarpTrace *trace);

/* Ends the arithmetic so far with a `compute`. */
void warp_trace_compute(Warp *warp);

/* A `wait`, `bar` or `gridbar`. */
void warp_trace_stop(Warp *warp, OpKind kind);

/* The first is for an op that has no runs. */
void warp_trace_plain_access(Warp *warp, const Action *action, TraceOp op);
void warp_trace_access(Warp *warp, const Action *action, OpKind kind, const TraceRun *runs,
                       uint32_t run_count);

/* In cycles since the launch, as if memory answered at once. */
uint64_t warp_trace_clock(const Warp *warp);

/* A poll that finds nothing new leaves no ops, since their number would be the emulator's doing. */
void warp_trace_begin_poll(WarpTrace *trace);
void warp_trace_drop_poll(WarpTrace *trace);
void warp_trace_keep_poll(WarpTrace *trace);

/* Gives all its ops to the outbox. */
void warp_trace_send(Warp *warp);

ALWAYS_INLINE void warp_trace_account(Warp *warp, const Action *action)
{
    for (unsigned i = 0; i < COSTS / VECTOR_LANES; i++)
        ((Vector *)warp->trace.costs)[i] += ((const Vector *)action->costs)[i];
    if (G_UNLIKELY(action->awaited_loads & warp->trace.pending_loads))
        warp_trace_stop(warp, OP_WAIT);
}
