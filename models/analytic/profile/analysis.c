#include "models/analytic/profile/analysis.h"

#include "models/analytic/profile/profiler.h"
#include "models/hardware/mmu/fault_buffer.h"
#include "models/setup/run_plan.h"

AnalyticTarget target_of_replay(const Replay *replay)
{
    const RunPlan *plan = replay_plan(replay);
    return (AnalyticTarget){&plan->spec.config,
                            plan->topology,
                            &plan->driver,
                            plan->spec.gpu_count,
                            plan->run.spread,
                            plan->programs->capturing.sms,
                            plan->programs->capturing.clock_hz};
}

static void note_item(void *user, const TraceItem *item)
{
    if (item->kind == ITEM_ALLOC)
        profiler_allocate(user, item->name, item->range, item->memory);
    else if (item->kind == ITEM_FREE)
        profiler_free(user, item->range.address);
    else if (item->kind == ITEM_HOST)
        profiler_cpu_access(user, &item->host);
    else if (item->kind == ITEM_KERNEL)
        profiler_begin_launch(user, item->name);
    else if (item->kind == ITEM_FILL || item->kind == ITEM_COPY)
        profiler_begin_launch(user, item->kind == ITEM_FILL ? "(fill)" : "(copy)");
}

static void begin_round(void *user, unsigned gpu)
{
    profiler_begin_round(user, gpu);
}

static void add_ops(void *user, uint32_t slot G_GNUC_UNUSED, OpSpan ops)
{
    profiler_ops(user, ops);
}

/* A sweep, with a block to a round and a page to an access. */
static void add_fill_or_copy(Profiler *profiler, const AnalyticTarget *target,
                             const TraceItem *item)
{
    unsigned gpu = item->gpu == NO_GPU || target->spread ? 0 : (unsigned)item->gpu;
    for (uint64_t offset = 0; offset < item->range.bytes; offset += 4 * KIB) {
        uint32_t bytes = (uint32_t)MIN(4 * KIB, item->range.bytes - offset);
        TraceRun target_run = {item->range.address + offset, 0, bytes, 1};
        TraceRun source_run = {item->copy_source + offset, 0, bytes, 1};
        TraceOp ops[] = {op_access(OP_READ, 0, &source_run, 1),
                         op_access(OP_WRITE, 0, &target_run, 1)};
        if (offset % UMSIM_BLOCK_BYTES == 0)
            profiler_begin_round(profiler, gpu);
        profiler_ops(profiler, (OpSpan){ops + (item->kind == ITEM_FILL), ops + 2});
    }
}

AccessProfile *analyze_accesses(const Trace *trace, const AnalyticTarget *target, GError **error)
{
    Profiler *profiler =
        profiler_new(FROM_ACCESSES, target->gpus, target->hardware->gpu.memory_bytes);
    OrderVisitor visitor = {.user = profiler, .begin_round = begin_round, .ops = add_ops};
    bool readable = true;
    for (size_t i = 0; readable && i < trace->items->len; i++) {
        const TraceItem *item = trace_at(trace, i);
        note_item(profiler, item);
        if (item->kind == ITEM_KERNEL)
            readable = access_order_visit(target, item, &visitor, error);
        else if (item->kind == ITEM_FILL || item->kind == ITEM_COPY)
            add_fill_or_copy(profiler, target, item);
    }
    g_autoptr(AccessProfile) profile = profiler_finish(profiler);
    return readable ? g_steal_pointer(&profile) : NULL;
}

static void add_batch(void *user, UmsimProcessor gpu, const FaultEntry *faults, uint32_t count)
{
    profiler_begin_round(user, gpu - UMSIM_GPU(0));
    for (const FaultEntry *fault = faults; fault < faults + count; fault++)
        profiler_fault(user, fault->address,
                       fault->needed == PERMIT_ATOMIC  ? OP_ATOMIC
                       : fault->needed == PERMIT_WRITE ? OP_WRITE
                                                       : OP_READ);
}

AccessProfile *analyze_replay_faults(Replay *replay, GError **error)
{
    AnalyticTarget target = target_of_replay(replay);
    Profiler *profiler =
        profiler_new(FROM_SIMULATED_FAULTS, target.gpus, target.hardware->gpu.memory_bytes);
    replay_listen(replay, (ReplayListener){profiler, note_item, add_batch});
    g_autoptr(json_t) result = replay_run(replay, error);
    g_autoptr(AccessProfile) profile = profiler_finish(profiler);
    return result ? g_steal_pointer(&profile) : NULL;
}
