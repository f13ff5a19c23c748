#include "models/hardware/sm/warp.h"

#include "models/hardware/sm/bundle.h"
#include "models/hardware/sm/warp_access.h"

enum {
    WARP_RUNNING,
    WARP_FAULTED,
    WARP_AT_BARRIER,
    WARP_AT_GRID_BARRIER,
    WARP_BUNDLED,
    WARP_ENDED
};
enum { WIDEST_BUNDLE = 32 };

ALWAYS_INLINE void stall_until(Warp *warp, Gpu *gpu, StallCause cause, uint64_t time_ps)
{
    if (time_ps > warp->event.time_ps) {
        gpu->sm_stats.stall_ps[cause] +=
            (double)(int64_t)(time_ps - warp->event.time_ps) * warp->width;
        warp->event.time_ps = time_ps;
    }
}

/* Moves the warp's clock past its loads. Returns false if some have faulted, in which case a fault
 * replay will wake the warp. */
ALWAYS_INLINE bool await_loads(Warp *warp, Gpu *gpu)
{
    if (G_UNLIKELY(warp->faulted_accesses)) {
        warp->state = WARP_FAULTED;
        return false;
    }
    warp->loads = 0;
    if (warp->loads_done_ps > warp->event.time_ps) {
        if (warp->translation_ps)
            stall_until(warp, gpu, STALL_TRANSLATION,
                        MIN(warp->loads_done_ps, warp->event.time_ps + warp->translation_ps));
        stall_until(warp, gpu, (StallCause)warp->stall_cause, warp->loads_done_ps);
    }
    return true;
}

/* Returns false if the warp is too far ahead of the clock to touch anything shared. Its event is
 * then scheduled. */
ALWAYS_INLINE bool await_clock(Warp *warp, EventQueue *queue)
{
    if (warp->event.time_ps < queue->step_end_ps)
        return true;
    event_schedule(queue, &warp->event, warp->event.time_ps);
    return false;
}

static void run_warp(Event *event);
static void start_warps(Event *event);
static void release_barrier(Event *event);

/* The warp that an event will run first, or null. */
ALWAYS_INLINE const Warp *first_warp_of(Event *event)
{
    if (event->run == run_warp)
        return CONTAINER_OF(event, Warp, event);
    return event->run == start_warps ? CONTAINER_OF(event, Cta, event)->warps : NULL;
}

void warps_prefetch_next_events(const EventQueue *queue)
{
    Event *next = queue->next, *after = next ? next->next : NULL;
    if (after && first_warp_of(after))
        core_prefetch_ops(first_warp_of(after));
    else if (after && after->run == release_barrier)
        core_prefetch_cta(CONTAINER_OF(after, Cta, event));
    if (next && first_warp_of(next))
        core_prefetch_tags(first_warp_of(next));
    else if (next && next->run == release_barrier)
        core_prefetch_cta_ops(CONTAINER_OF(next, Cta, event), 0, MOST_PREFETCHED_WARPS);
}

static void wake_waiting_warps(Cta *cta, uint8_t state, uint64_t time_ps)
{
    for (Warp *warp = cta->warps; warp < cta->warps + cta->warp_count; warp += warp->width)
        if (warp->state == state) {
            stall_until(warp, cta->sm->gpu, STALL_BARRIER, time_ps);
            warp->state = WARP_RUNNING;
            event_schedule(cta->shared->queue, &warp->event, warp->event.time_ps);
        }
}

static void after_last_arrival(Cta *cta)
{
    if (!cta->live_warps) {
        cta->shared->cta_finished(cta);
        return;
    }
    cta->event.run = release_barrier;
    event_schedule(cta->shared->queue, &cta->event, cta->latest_ps);
}

ALWAYS_INLINE void after_arrival(Cta *cta, uint64_t time_ps)
{
    cta->latest_ps = MAX(cta->latest_ps, time_ps);
    if (cta->warps_at_barrier == cta->live_warps)
        after_last_arrival(cta);
}

ALWAYS_INLINE void end_warp(Warp *warp, uint64_t time_ps)
{
    warp->state = WARP_ENDED;
    warp->cta->live_warps -= warp->width;
    after_arrival(warp->cta, time_ps);
}

ALWAYS_INLINE void arrive_at_barrier(Warp *warp, uint64_t time_ps)
{
    warp->state = WARP_AT_BARRIER;
    warp->cta->warps_at_barrier += warp->width;
    after_arrival(warp->cta, time_ps);
}

static void arrive_at_grid_barrier(Warp *warp)
{
    warp->state = WARP_AT_GRID_BARRIER;
    if (warp->cta->at_grid_barrier)
        return;
    warp->cta->at_grid_barrier = true;
    warp->cta->shared->cta_reached_grid_barrier(warp->cta, warp->event.time_ps);
}

void cta_pass_grid_barrier(Cta *cta, uint64_t time_ps)
{
    cta->at_grid_barrier = false;
    wake_waiting_warps(cta, WARP_AT_GRID_BARRIER, time_ps);
}

static void read_ops(Warp *warp)
{
    CtaReader *reader = warp->cta->reader;
    warp->has_more_ops = reader->next_ops(reader, warp->index, &warp->ops);
}

/* The bundle's warps go on alone. Its faulted accesses stay with the leader, so the CTA still waits
 * for them. */
static void dissolve_bundle(Warp *leader)
{
    for (Warp *warp = leader + 1; warp < leader + leader->width; warp++) {
        Warp alone = *leader;
        alone.ops = warp->ops;
        alone.has_more_ops = warp->has_more_ops;
        alone.index = warp->index;
        alone.faulted_accesses = 0;
        alone.width = 1;
        *warp = alone;
        event_schedule(leader->cta->shared->queue, &warp->event, warp->event.time_ps);
    }
    leader->width = 1;
}

static bool fetch_ops(Warp *warp)
{
    for (unsigned i = 0; i < warp->width; i++)
        read_ops(warp + i);
    if (warp->width > 1 && bundle_width(warp, warp->width) < warp->width)
        dissolve_bundle(warp);
    return warp->ops.next != warp->ops.end;
}

/* Runs an op that is no access. Returns false if the warp stops here. */
ALWAYS_INLINE bool run_other_op(Issuer by, const TraceOp *op)
{
    Warp *warp = by.warp;
    EventQueue *queue = by.shared->queue;
    if (op->kind == OP_COMPUTE) {
        warp->ops.next++;
        warp->event.time_ps += op->compute_ns * by.shared->compute_ps_per_ns;
        return await_clock(warp, queue);
    }
    if (!await_loads(warp, by.gpu) || (op->kind != OP_BAR && !await_clock(warp, queue)))
        return false;
    warp->ops.next++;
    if (op->kind == OP_BAR)
        arrive_at_barrier(warp, take_sm(by, warp->width));
    else if (op->kind == OP_GRIDBAR)
        arrive_at_grid_barrier(warp);
    return op->kind == OP_WAIT;
}

ALWAYS_INLINE bool awaits_previous_turn(Issuer by, const TraceOp *op)
{
    return by.paced && paced_load_repeats_loop((uint32_t)op->pc, by.warp->last_load_pc) &&
           (by.warp->loads_done_ps > by.warp->event.time_ps || by.warp->faulted_accesses);
}

/* A coalesced store that faults passes the lock, and joins the pending faults. Otherwise kernels
 * that only store would move pages between GPUs at half their measured rate. */
static bool store_will_fault(Gpu *gpu, const TraceOp *op)
{
    PageTable *table = &gpu->page_table;
    return !op->has_runs && pte_permission(leaf_pte(page_table_leaf(table, op->address),
                                                    &table->geometry, op->address)) == PERMIT_NONE;
}

/* Returns false if the warp must wait before the access. */
ALWAYS_INLINE bool run_access(Issuer by, OpKind kind, const TraceOp *op)
{
    Warp *warp = by.warp;
    EventQueue *queue = by.shared->queue;
    if ((kind != OP_READ || warp->loads == by.shared->most_loads || awaits_previous_turn(by, op)) &&
        (!await_loads(warp, by.gpu) || !await_clock(warp, queue)))
        return false;
    /* A warp that uses a link keeps to the clock. If it ran ahead, its requests would queue before
     * those that other warps issue sooner. */
    if (warp->stall_cause == STALL_LINK && !await_clock(warp, queue))
        return false;
    if (G_UNLIKELY(by.sm->utlb->fault_count) &&
        !(kind == OP_WRITE && store_will_fault(by.gpu, op)) && !utlb_admits(by.sm->utlb, warp))
        return false;
    warp->ops.next = op + 1;
    warp->last_load_pc = (uint32_t)op->pc;
    if (G_UNLIKELY(by.shared->names_origins))
        by.gpu->mmu.origin = warp_origin(warp, warp->last_load_pc, kind);
    /* A store holds its warp until it is accepted, as a full set of loads does. */
    warp->loads = kind == OP_WRITE ? by.shared->most_loads : warp->loads + 1;
    issue_access(by, kind, op);
    return true;
}

ALWAYS_INLINE void run_ops(Issuer by)
{
    Warp *warp = by.warp;
    while (warp->ops.next != warp->ops.end || (warp->has_more_ops && fetch_ops(warp))) {
        const TraceOp *op = warp->ops.next;
        bool goes_on = op->kind == OP_READ     ? run_access(by, OP_READ, op)
                       : op->kind == OP_WRITE  ? run_access(by, OP_WRITE, op)
                       : op->kind == OP_ATOMIC ? run_access(by, OP_ATOMIC, op)
                                               : run_other_op(by, op);
        if (!goes_on)
            return;
    }
    if (await_loads(warp, by.gpu))
        end_warp(warp, take_sm(by, warp->width));
}

static void resume_warp(Warp *warp)
{
    if (warp->cta->shared->paced)
        run_ops(issuer_of(warp, true));
    else
        run_ops(issuer_of(warp, false));
}

static void run_warp(Event *event)
{
    Warp *warp = CONTAINER_OF(event, Warp, event);
    warps_prefetch_next_events(warp->cta->shared->queue);
    resume_warp(warp);
}

/* The warps run from this one event. None can be waiting anew when its turn comes, since it has
 * not run yet; and the CTA outlives the loop, since its end is an event too. */
static void release_barrier(Event *event)
{
    Cta *cta = CONTAINER_OF(event, Cta, event);
    Issuer by = {NULL, cta->shared, cta->sm, cta->sm->gpu, false};
    Warp *end = cta->warps + cta->warp_count;
    uint64_t time_ps = event->time_ps;
    cta->warps_at_barrier = 0;
    warps_prefetch_next_events(cta->shared->queue);
    core_prefetch_cta_ops(cta, MOST_PREFETCHED_WARPS, cta->warp_count);
    for (Warp *warp = cta->warps; warp < end; warp += warp->width) {
        if (warp->state != WARP_AT_BARRIER)
            continue;
        stall_until(warp, by.gpu, STALL_BARRIER, time_ps);
        /* Barriers often come in a row, with only shared memory used between them. */
        if (warp->ops.next != warp->ops.end && warp->ops.next->kind == OP_BAR) {
            warp->ops.next++;
            by.warp = warp;
            arrive_at_barrier(warp, take_sm(by, warp->width));
        } else {
            if (warp + warp->width < end)
                core_prefetch_tags(warp + warp->width);
            warp->state = WARP_RUNNING;
            resume_warp(warp);
        }
    }
}

static inline void open_warp(Cta *cta, unsigned index)
{
    cta->warps[index] = (Warp){.event.run = run_warp,
                               .cta = cta,
                               .index = (uint16_t)index,
                               .width = 1,
                               .state = WARP_BUNDLED};
    read_ops(&cta->warps[index]);
}

/* Reads each warp's first ops, unless the first warp can stand for all. */
static void open_warps(Cta *cta)
{
    unsigned count = cta->warp_count;
    open_warp(cta, 0);
    if (count > 1)
        open_warp(cta, count - 1);
    if (cta->shared->bundles_warps && cta->shared->is_regular && count <= WIDEST_BUNDLE &&
        bundle_is_whole(cta->warps, count)) {
        cta->warps->width = (uint8_t)count;
        return;
    }
    for (unsigned i = 1; i + 1 < count; i++)
        open_warp(cta, i);
}

static void start_warps(Event *event)
{
    Cta *cta = CONTAINER_OF(event, Cta, event);
    uint64_t time_ps = event->time_ps;
    unsigned count = cta->warp_count;
    warps_prefetch_next_events(cta->shared->queue);
    core_prefetch_cta_ops(cta, 1, count);
    for (unsigned i = 0, width = 1; i < count; i += width) {
        Warp *warp = &cta->warps[i];
        if (cta->shared->bundles_warps && warp->width == 1)
            warp->width = (uint8_t)bundle_width(warp, MIN(count - i, WIDEST_BUNDLE));
        width = warp->width;
        warp->event.time_ps = time_ps;
        warp->state = WARP_RUNNING;
        if (i + width < count)
            core_prefetch_tags(warp + width);
        if (warp->ops.next != warp->ops.end)
            resume_warp(warp);
        else
            end_warp(warp, time_ps);
    }
}

static void start_without_warps(Event *event)
{
    after_arrival(CONTAINER_OF(event, Cta, event), event->time_ps);
}

/* The CTA's ops are read now, so that what they need can be fetched before it starts. */
void cta_start(Cta *cta, uint64_t time_ps)
{
    cta->live_warps = cta->warp_count = cta->reader->warps;
    if (cta->warp_count)
        open_warps(cta);
    cta->event.run = cta->warp_count ? start_warps : start_without_warps;
    event_schedule(cta->shared->queue, &cta->event, time_ps);
}

ALWAYS_INLINE void complete_piece(Issuer by, OpKind kind, FaultedPiece *piece, PageLeaf *leaf,
                                  uint64_t time_ps)
{
    FaultedAccess *faulted = piece->access;
    Access access = {by,
                     kind,
                     faulted->count,
                     time_ps,
                     .locality = faulted->locality,
                     .allocation_counts = faulted->allocation_counts};
    perform_sole_piece(&access, leaf, leaf_pte(leaf, &by.gpu->page_table.geometry, piece->address),
                       piece->address, piece->bytes);
    faulted->locality = access.locality;
    if (!--faulted->pieces)
        count_access(&access);
}

void warp_resume_stalled(Warp *warp, uint64_t time_ps)
{
    stall_until(warp, warp->cta->sm->gpu, STALL_FAULT, time_ps);
    event_schedule(warp->cta->shared->queue, &warp->event, warp->event.time_ps);
}

void warp_complete_piece(FaultedPiece *piece, PageLeaf *leaf, StallCause cause, uint64_t time_ps)
{
    FaultedAccess *faulted = piece->access;
    Warp *warp = faulted->warp;
    Issuer by = issuer_of(warp, warp->cta->shared->paced);
    UtlbGroup *utlbs = by.sm->utlb->group;
    if (G_UNLIKELY(by.shared->names_origins))
        by.gpu->mmu.origin = warp_origin(warp, faulted->pc, faulted->kind);
    if (by.paced && faulted->kind == OP_READ)
        complete_piece(issuer_of(warp, true), OP_READ, piece, leaf, time_ps);
    else
        complete_piece(by, faulted->kind, piece, leaf, time_ps);
    if (piece != &faulted->first_piece)
        pool_return(&utlbs->pieces, piece);
    by.shared->queue->progress++;
    if (faulted->pieces)
        return;
    pool_return(&utlbs->accesses, faulted);
    if (--warp->faulted_accesses || warp->state != WARP_FAULTED)
        return;
    warp->state = WARP_RUNNING;
    stall_until(warp, by.gpu, cause, time_ps);
    await_loads(warp, by.gpu);
    event_schedule(by.shared->queue, &warp->event, warp->event.time_ps);
}
