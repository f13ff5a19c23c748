#include "capture/emulator/machine/trace/warp_trace.h"

#include "capture/emulator/machine/trace/outbox.h"

enum {
    SEGMENT_ROOM_BYTES = FULL_SEGMENT_BYTES + sizeof(TraceOp) + WARP_LANES * sizeof(TraceRun),
    MOST_HELD_BYTES = 64 << 20,
    /* Less arithmetic than this does not part two loads. */
    LONG_COMPUTE_CYCLES = 64,
    MOST_SPARE_CYCLES = 1024,
};

#define NO_FOLD UINT32_MAX

void warp_trace_init(WarpTrace *trace)
{
    *trace =
        (WarpTrace){.segment = g_malloc(SEGMENT_ROOM_BYTES),
                    .fold_to = NO_FOLD,
                    .full_segments = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref)};
}

void warp_trace_clear(WarpTrace *trace)
{
    g_ptr_array_unref(trace->full_segments);
    g_free(trace->segment);
}

void warp_trace_send(Warp *warp)
{
    WarpTrace *trace = &warp->trace;
    Outbox *outbox = warp->core->outbox;
    OpSegment segment = {warp->cta->index, warp->index, 0};
    for (guint i = 0; i < trace->full_segments->len; i++) {
        segment.bytes = (uint32_t)g_bytes_get_size(trace->full_segments->pdata[i]);
        outbox->held_bytes -= segment.bytes;
        outbox_add(outbox, segment, g_bytes_get_data(trace->full_segments->pdata[i], NULL));
    }
    if (trace->full_segments->len)
        g_ptr_array_set_size(trace->full_segments, 0);
    if ((segment.bytes = trace->bytes))
        outbox_add(outbox, segment, trace->segment);
    trace->bytes = 0;
    trace->fold_to = NO_FOLD;
}

/* Ops wait for their CTA's end, so that they reach the recorder in order, unless they are many. */
static void make_room(Warp *warp)
{
    WarpTrace *trace = &warp->trace;
    Outbox *outbox = warp->core->outbox;
    if (outbox->held_bytes > MOST_HELD_BYTES && outbox->kept)
        fail_run(&warp->core->error, "the CTAs are too long to share among cores");
    else if (outbox->held_bytes > MOST_HELD_BYTES)
        outbox_give_up_order(outbox);
    if (!outbox->is_in_order) {
        warp_trace_send(warp);
        return;
    }
    g_ptr_array_add(trace->full_segments, g_bytes_new(trace->segment, trace->bytes));
    outbox->held_bytes += trace->bytes;
    trace->bytes = 0;
    trace->fold_to = NO_FOLD;
}

ALWAYS_INLINE void put(Warp *warp, TraceOp op)
{
    WarpTrace *trace = &warp->trace;
    if (!warp->core->setting->launch.is_recorded)
        return;
    if (G_UNLIKELY(trace->bytes >= FULL_SEGMENT_BYTES))
        make_room(warp);
    *(TraceOp *)(void *)(trace->segment + trace->bytes) = op;
    trace->bytes += (uint32_t)sizeof op;
}

/* A replay lets the warps of an SM compute at once. So a warp's time is that of its own chain of
 * instructions, or if that is longer, what the busiest unit needs for it and its neighbours. Those
 * are at other places in the code, so what a unit has had to spare counts later. */
ALWAYS_INLINE uint64_t settle_costs(const WarpTrace *trace, const Setting *setting, int32_t *left)
{
    static const int32_t is_unit[COSTS] = {[COST_ISSUE] = -1, -1, -1, -1, -1, -1};
    static const int32_t is_count[COSTS] = {[COST_INSTRUCTIONS] = -1},
                         is_shared[COSTS] = {[COST_SHARED_MEMORY] = -1};
    int32_t costs[COSTS], busiest = 0, shared = trace->shared_turns * SCHEDULERS_PER_SM;
    _Pragma("GCC unroll 1") for (unsigned i = 0; i < COSTS; i++)
    {
        costs[i] = trace->costs[i] + (shared & is_shared[i]);
        busiest = MAX(busiest, costs[i] & is_unit[i]);
    }
    uint64_t cycles = MAX((uint64_t)trace->costs[COST_LATENCY],
                          (uint64_t)busiest * setting->warps_per_scheduler_16ths / 16);
    _Pragma("GCC unroll 1") for (unsigned i = 0; i < COSTS; i++) left[i] =
        (MAX(costs[i] - busiest, -MOST_SPARE_CYCLES) & is_unit[i]) | (costs[i] & is_count[i]);
    return cycles;
}

uint64_t warp_trace_clock(const Warp *warp)
{
    return warp->trace.clock + settle_costs(&warp->trace, warp->core->setting, (int32_t[COSTS]){0});
}

void warp_trace_compute(Warp *warp)
{
    WarpTrace *trace = &warp->trace;
    uint64_t cycles = settle_costs(trace, warp->core->setting, trace->costs);
    uint64_t time_ps = trace->unsent_ps + cycles * warp->core->setting->cycle_ps;
    trace->shared_turns = 0;
    trace->clock += cycles;
    trace->unsent_ps = time_ps % PS_PER_NS;
    warp->core->totals.compute_ns += time_ps / PS_PER_NS;
    if (time_ps >= PS_PER_NS)
        put(warp, op_compute(time_ps / PS_PER_NS));
}

void warp_trace_stop(Warp *warp, OpKind kind)
{
    if (kind != OP_WAIT) {
        warp_trace_compute(warp);
        warp->trace.fold_to = NO_FOLD;
    }
    put(warp, op_simple(kind));
    warp->trace.pending_loads = 0;
}

void warp_trace_plain_access(Warp *warp, const Action *action, TraceOp op)
{
    WarpTrace *trace = &warp->trace;
    bool reads = op.kind == OP_READ;
    if (!reads || !trace->pending_loads || trace->costs[COST_LATENCY] > LONG_COMPUTE_CYCLES)
        warp_trace_compute(warp);
    put(warp, op);
    /* A replay completes a warp's loads before its store or atomic. */
    trace->pending_loads = action->load_bit | (reads ? trace->pending_loads : 0);
}

void warp_trace_access(Warp *warp, const Action *action, OpKind kind, const TraceRun *runs,
                       uint32_t run_count)
{
    WarpTrace *trace = &warp->trace;
    TraceOp op = op_access(kind, action->pc, runs, run_count);
    warp_trace_plain_access(warp, action, op);
    if (op.has_runs && warp->core->setting->launch.is_recorded) {
        memcpy(trace->segment + trace->bytes, runs, run_count * sizeof *runs);
        trace->bytes += run_count * (uint32_t)sizeof *runs;
    }
}

void warp_trace_begin_poll(WarpTrace *trace)
{
    trace->fold_to = trace->bytes;
}

void warp_trace_drop_poll(WarpTrace *trace)
{
    trace->bytes = MIN(trace->bytes, trace->fold_to);
}
