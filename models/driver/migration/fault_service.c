#include "models/driver/migration/fault_service.h"

#include "models/base/destinations.h"
#include "models/driver/migration/fault_event.h"
#include "models/driver/migration/mapping.h"
#include "models/driver/migration/room.h"

static UmsimPages already_permitted(ProcessorState *state, const Demand *demand)
{
    UmsimPages lacking = umsim_pages_without(demand->pages, *permitted_pages(state, PERMIT_READ));
    lacking = umsim_pages_or(
        lacking, umsim_pages_without(demand->writes, *permitted_pages(state, PERMIT_WRITE)));
    lacking = umsim_pages_or(
        lacking, umsim_pages_without(demand->atomics, *permitted_pages(state, PERMIT_ATOMIC)));
    return umsim_pages_without(demand->pages, lacking);
}

/* A reader that only maps one of a page's copies leaves the others be. */
static UmsimPages copies_mapped_in_place(const UmsimFault *fault)
{
    const UmsimBlock *block = fault->block;
    UmsimPages kept = {0}, pages = umsim_pages_without(fault->pages, fault->pinned);
    while (umsim_pages_any(pages)) {
        UmsimProcessor home = UMSIM_NOWHERE;
        UmsimPages group = destinations_take_group(fault, &pages, &home);
        if (home != fault->requester)
            kept = umsim_pages_or(kept,
                                  umsim_pages_and(umsim_pages_and(group, block->on[home].resident),
                                                  block_resident_elsewhere(block, home)));
    }
    return kept;
}

/* Returns false if the policies have left nothing to do. */
static bool choose_destinations(BlockOp *op, UmsimFault *fault)
{
    const Decisions *decisions = op->pager->decisions;
    worker_pay(op->worker, decisions->choose_destinations(decisions->policies, fault));
    if (!umsim_pages_any(fault->pages))
        return false;
    /* A write always collapses a page's copies, unless they are mirrors. */
    fault->duplicate =
        umsim_pages_without(umsim_pages_or(fault->duplicate, copies_mapped_in_place(fault)),
                            umsim_pages_or(fault->writes, fault->mirror));
    return true;
}

static UmsimPages choose_prefetch(BlockOp *op, UmsimFault *fault, UmsimProcessor to,
                                  UmsimPages demanded)
{
    const Decisions *decisions = op->pager->decisions;
    fault->pages = demanded;
    fault->common_destination = to;
    worker_pay(op->worker, decisions->choose_prefetch(decisions->policies, fault));
    UmsimPages excluded =
        umsim_pages_or(umsim_pages_or(demanded, fault->throttled), fault->contended);
    excluded = umsim_pages_or(excluded, block_held_by_others(op->block, UMSIM_NOWHERE));
    return umsim_pages_without(
        umsim_pages_and(fault->prefetch, umsim_pages_range(fault->first_page, fault->end_page)),
        excluded);
}

/* Pages for which the GPU had no room stay where they are if the requester can reach that, and
 * otherwise go to the host. Returns those that it can now map. */
static UmsimPages settle_overflow(BlockOp *op, const UmsimFault *fault, UmsimPages pages)
{
    const VaSpace *space = op->pager->space;
    const UmsimBlock *block = op->block;
    Move move = {.to = UMSIM_CPU, .pages = pages, .cause = fault->cause};
    UMSIM_FOR_EACH_PROCESSOR (home, space->spec->processors) {
        UmsimPages shared_writes =
            umsim_pages_and(fault->writes, block_resident_elsewhere(block, home));
        if (can_reach(space->topology, fault->requester, home))
            move.pages = umsim_pages_without(
                move.pages, umsim_pages_without(block->on[home].resident, shared_writes));
    }
    UmsimPages contested = move_contested_pages(op, &move, fault->requester, (UmsimPages){0});
    move.pages = umsim_pages_without(move.pages, contested);
    move_making_room(op, &move);
    return umsim_pages_without(pages, contested);
}

/* Returns the pages that the requester can now map. */
static UmsimPages bring_group(BlockOp *op, UmsimFault *fault, Move move, bool is_only_group,
                              ServiceOutcome *outcome)
{
    UmsimPages along = umsim_pages_and(move.pages, fault->along);
    UmsimPages wanted = move.pages = umsim_pages_without(move.pages, along);
    if (fault->cause == UMSIM_CAUSE_ACCESS_COUNTER)
        move.pages = wanted = umsim_pages_without(wanted, op->block->on[move.to].resident);
    UmsimPages demanded = umsim_pages_without(
        wanted, move_contested_pages(op, &move, fault->requester, fault->atomics));
    move.speculative = along;
    if (is_only_group && umsim_pages_any(demanded))
        move.speculative = umsim_pages_or(
            along, umsim_pages_without(choose_prefetch(op, fault, move.to, demanded), wanted));
    move.pages = umsim_pages_or(demanded, move.speculative);
    if (fault->requester != UMSIM_CPU && fault->cause == UMSIM_CAUSE_FAULT)
        block_op_spend(op, WORK_FETCH,
                       block_op_costs(op)->fault_page_ps *
                           umsim_pages_count(
                               umsim_pages_without(move.pages, op->block->on[move.to].resident)));
    UmsimPages granted = move_making_room(op, &move);
    UmsimPages overflow = umsim_pages_without(demanded, granted);
    if (umsim_pages_any(overflow) && fault->cause == UMSIM_CAUSE_FAULT &&
        !room_may_come(op, overflow, granted))
        granted = umsim_pages_or(granted, settle_overflow(op, fault, overflow));
    outcome->blocked |= umsim_pages_any(umsim_pages_without(wanted, granted));
    return granted;
}

static void map_group(BlockOp *op, const UmsimFault *fault, UmsimPages granted)
{
    mapping_grant(op, fault->requester,
                  &(Grant){granted, fault->writes, fault->atomics, fault->duplicate});
    UmsimProcessors sharers =
        fault->sharers & op->pager->space->spec->processors & ~UMSIM_ONLY(fault->requester);
    UMSIM_FOR_EACH_PROCESSOR (sharer, sharers) {
        Grant grant = {.pages = umsim_pages_and(granted, fault->pinned)};
        /* The preferred processor gets no remote mapping, so that it faults. */
        if (sharer == fault->advice->preferred)
            grant.pages = umsim_pages_and(grant.pages, op->block->on[sharer].resident);
        mapping_grant(op, sharer, &grant);
    }
    mapping_follow_advice(op, granted);
    block_note_taken(op->block, fault->requester, granted);
}

/* With one GPU page size, a GPU faults on whole pages of that size, whichever of their host pages
 * its accesses name. */
static UmsimPages one_page_per_fault(const Pager *pager, UmsimProcessor requester, UmsimPages pages)
{
    const PageGeometry *geometry = pager->geometry;
    if (requester == UMSIM_CPU || geometry->fixed_shift <= geometry->page_shift)
        return pages;
    unsigned span =
        MIN(pager->pages_per_gpu_page, 1U << (geometry->fixed_shift - geometry->page_shift));
    UmsimPages firsts = {0};
    for (unsigned page = umsim_pages_next(&pages, 0); page < UMSIM_MOST_PAGES;
         page = umsim_pages_next(&pages, (page / span + 1) * span))
        umsim_pages_add(&firsts, page);
    return firsts;
}

static void count_faults(const BlockOp *op, UmsimProcessor requester, UmsimPages pages)
{
    const Pager *pager = op->pager;
    *(requester == UMSIM_CPU ? &pager->stats->cpu_faults : &pager->stats->gpus[requester].faults) +=
        umsim_pages_count(pages);
    REPORT(pager->observers, on_faults_served, op->block, requester, pages, op->worker->clock_ps);
    while (umsim_pages_any(pages)) {
        UmsimPages share;
        AllocationStats *stats =
            &va_space_take_share(pager->space, op->block, &pages, &share)->stats;
        *(requester == UMSIM_CPU ? &stats->cpu_faults : &stats->gpu_faults) +=
            umsim_pages_count(share);
    }
}

static void service_region(BlockOp *op, const Region *region, const Demand *demand,
                           UmsimCause cause, ServiceOutcome *outcome)
{
    UmsimProcessor requester = op->worker->processor;
    UmsimPages paged = block_paged_pages(op->block, region);
    UmsimPages faulted = umsim_pages_and(demand->pages, paged);
    if (!umsim_pages_any(faulted))
        return;
    unsigned granule = op->pager->pages_per_gpu_page;
    UmsimFault fault;
    fault_event_init(&fault, op, region, requester, cause,
                     umsim_pages_and(umsim_pages_round_out(faulted, granule), paged));
    fault.writes = umsim_pages_and(umsim_pages_round_out(demand->writes, granule), fault.pages);
    fault.atomics = umsim_pages_and(demand->atomics, fault.pages);
    fault.origin = demand->origin;
    bool has_work = choose_destinations(op, &fault);
    outcome->throttled = umsim_pages_or(outcome->throttled, fault.throttled);
    outcome->retry_ps = MAX(outcome->retry_ps, fault.retry_ps);
    UmsimPages left = umsim_pages_or(fault.pages, fault.along);
    for (bool first = true; has_work && umsim_pages_any(left); first = false) {
        Move move = {.duplicate = fault.duplicate, .cause = cause};
        move.pages = destinations_take_group(&fault, &left, &move.to);
        if (move.to != UMSIM_CPU) {
            move.duplicate = umsim_pages_or(fault.duplicate, fault.mirror);
            move.mirror = fault.mirror;
            move.striped = fault.striped;
        }
        UmsimPages granted =
            bring_group(op, &fault, move, first && !umsim_pages_any(left), outcome);
        map_group(op, &fault, granted);
        if (cause != UMSIM_CAUSE_FAULT)
            continue;
        UmsimPages served = umsim_pages_and(granted, faulted);
        /* Faults that are served at the same time must not evict each other's prefetches. */
        worker_hold(op->worker, op->block, block_op_serves_singly(op) ? granted : served);
        UmsimPages counted = one_page_per_fault(op->pager, requester, served);
        outcome->counted = umsim_pages_or(outcome->counted, counted);
        count_faults(op, requester, counted);
    }
}

ServiceOutcome service_demand(const Pager *pager, Worker *worker, const Demand *demand,
                              UmsimCause cause)
{
    UmsimBlock *block = demand->block;
    ServiceOutcome outcome = {0};
    Demand open = *demand;
    if (cause == UMSIM_CAUSE_FAULT) {
        /* Their copies may still be under way, but this operation's transfer follows those. */
        UmsimPages permitted = already_permitted(&block->on[worker->processor], demand);
        worker_hold(worker, block, permitted);
        open.pages = umsim_pages_without(open.pages, permitted);
        va_space_admit_unallocated(pager->space, block, open.pages);
    }
    uint64_t copied_before = driver_stats_copied_bytes(pager->stats);
    BlockOp op = block_op_begin(pager, worker, block);
    if (block_op_serves_singly(&op) && cause == UMSIM_CAUSE_FAULT)
        transfer_note_moving(op.transfer, demand->pages);
    block_op_spend(&op, WORK_FETCH, pager->config->costs.block_ps);
    for (guint i = 0; i < block->regions->len; i++)
        service_region(&op, block_region(block, i), &open, cause, &outcome);
    outcome.copy_stage_ps = op.copy_stage_ps;
    worker->clock_ps = MAX(worker->clock_ps, worker->copy_thread_free_ps + op.copy_stage_ps);
    block_op_end(&op);
    outcome.copied_bytes = driver_stats_copied_bytes(pager->stats) - copied_before;
    return outcome;
}
