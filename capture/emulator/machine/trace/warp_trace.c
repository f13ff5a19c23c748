#include "capture/emulator/machine/trace/warp_trace.h"

#include "capture/emulator/machine/trace/outbox.h"

enum {
    MOST_HELD_BYTES = 64 << 20,
    /* Less arithmetic than this does not part two loads. */
    LONG_COMPUTE_CYCLES = 64,
    MOST_SPARE_CYCLES = 1024,
};

void warp_trace_init(WarpTrace *trace)
{
    *trace = (WarpTrace){.ops = g_new(TraceOp, MOST_SEGMENT_OPS),
                         .runs = g_new(TraceRun, MOST_SEGMENT_RUNS),
                         .full_segments = g_ptr_array_new_with_free_func(g_free)};
    warp_trace_keep_poll(trace);
}

void warp_trace_clear(WarpTrace *trace)
{
    g_ptr_array_unref(trace->full_segments);
    g_free(trace->runs);
    g_free(trace->ops);
}

/* Moves the segment that is growing to `room`, and returns that. */
static void *close_segment(Warp *warp, OpSegment *room)
{
    WarpTrace *trace = &warp->trace;
    TraceOp *ops = (TraceOp *)(room + 1);
    trace->segment.cta = warp->cta->index;
    trace->segment.warp = (uint16_t)warp->index;
    *room = trace->segment;
    memcpy(ops, trace->ops, room->ops * sizeof *ops);
    if (room->runs)
        memcpy(ops + room->ops, trace->runs, room->runs * sizeof *trace->runs);
    trace->segment = (OpSegment){0};
    warp_trace_keep_poll(trace);
    return room;
}

void warp_trace_send(Warp *warp)
{
    WarpTrace *trace = &warp->trace;
    Outbox *outbox = warp->core->outbox;
    for (guint i = 0; i < trace->full_segments->len; i++) {
        size_t bytes = segment_bytes(trace->full_segments->pdata[i]);
        outbox->held_bytes -= bytes;
        memcpy(outbox_add(outbox, bytes), trace->full_segments->pdata[i], bytes);
    }
    if (trace->full_segments->len)
        g_ptr_array_set_size(trace->full_segments, 0);
    if (trace->segment.ops && warp->core->setting->launch.is_recorded)
        close_segment(warp, outbox_add(outbox, segment_bytes(&trace->segment)));
    trace->segment = (OpSegment){0};
}

/* Ops wait for their CTA's end, so that they reach the recorder in order, unless they are many. */
static void make_room(Warp *warp)
{
    Outbox *outbox = warp->core->outbox;
    size_t bytes = segment_bytes(&warp->trace.segment);
    if (outbox->held_bytes > MOST_HELD_BYTES && outbox->kept)
        fail_run(&warp->core->error, "the CTAs are too long to share among cores");
    else if (outbox->held_bytes > MOST_HELD_BYTES)
        outbox_give_up_order(outbox);
    if (!outbox->is_in_order || !warp->core->setting->launch.is_recorded) {
        warp_trace_send(warp);
        return;
    }
    g_ptr_array_add(warp->trace.full_segments, close_segment(warp, g_malloc(bytes)));
    outbox->held_bytes += bytes;
}

ALWAYS_INLINE void put(Warp *warp, TraceOp op)
{
    WarpTrace *trace = &warp->trace;
    if (G_UNLIKELY(trace->segment.ops == MOST_SEGMENT_OPS ||
                   trace->segment.runs > MOST_SEGMENT_RUNS - WARP_LANES))
        make_room(warp);
    trace->ops[trace->segment.ops++] = op;
}

/* A replay lets the warps of an SM compute at once. So a warp's time is that of its own chain of
 * instructions, or if that is longer, what the busiest unit needs for it and its neighbours. Those
 * are at other places in the code, so what a unit has had to spare counts later. */
ALWAYS_INLINE uint64_t settle_costs(const WarpTrace *trace, const Setting *setting, int32_t *left)
{
    typedef int32_t Four __attribute__((vector_size(4 * sizeof(int32_t)), aligned(4), may_alias));
    _Static_assert(COST_ISSUE == 2 && COST_SHARED_MEMORY == 6 && COSTS == 8,
                   "the vectors follow Cost");
    Four low = ((const Four *)trace->costs)[0];
    Four high =
        ((const Four *)trace->costs)[1] + (Four){0, 0, trace->shared_turns * SCHEDULERS_PER_SM, 0};
    int32_t busiest =
        MAX(MAX(MAX(low[2], low[3]), MAX(high[0], high[1])), MAX(MAX(high[2], high[3]), 0));
    uint64_t cycles = MAX((uint64_t)low[COST_LATENCY],
                          (uint64_t)busiest * setting->warps_per_scheduler_16ths / 16);
    low = (low - (Four){0, 0, busiest, busiest}) & (Four){-1, 0, -1, -1};
    high -= busiest;
    const Four floor = (Four){0} - MOST_SPARE_CYCLES;
    ((Four *)left)[0] = low ^ ((low ^ floor) & (low < floor));
    ((Four *)left)[1] = high ^ ((high ^ floor) & (high < floor));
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
        warp_trace_keep_poll(&warp->trace);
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
    for (uint32_t i = 0; op.has_runs && i < run_count; i++)
        trace->runs[trace->segment.runs++] = runs[i];
}

void warp_trace_begin_poll(WarpTrace *trace)
{
    trace->fold_to = trace->segment;
    trace->instructions_before_poll = trace->costs[COST_INSTRUCTIONS];
}

void warp_trace_drop_poll(WarpTrace *trace)
{
    trace->costs[COST_INSTRUCTIONS] = trace->instructions_before_poll;
    trace->segment.ops = MIN(trace->segment.ops, trace->fold_to.ops);
    trace->segment.runs = MIN(trace->segment.runs, trace->fold_to.runs);
}

void warp_trace_keep_poll(WarpTrace *trace)
{
    trace->fold_to.ops = trace->fold_to.runs = UINT16_MAX;
}
