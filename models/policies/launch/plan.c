#include "models/policies/launch/plan.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): `touch` and `block` are being declared. */
#define FOR_EACH_TOUCHED_BLOCK(touch, block, context, launch)                                      \
    for (const UmsimTouch *touch = (launch)->touches; touch; touch = touch->next)                  \
        for (UmsimBlock *block = umsim_touched_block(context, touch, NULL); block;                 \
             block = umsim_touched_block(context, touch, block))
/* NOLINTEND(bugprone-macro-parentheses) */

static UmsimProcessors processors_of(const UmsimContext *context)
{
    return umsim_machine(context)->gpus | UMSIM_ONLY(UMSIM_CPU);
}

static PlannedBlock *planned_block(UmsimContext *context, UmsimBlock *block)
{
    PlannedBlock *planned = umsim_block_state(context, block);
    if (!planned->copies)
        planned->copies =
            umsim_allocate(context, (umsim_machine(context)->gpu_count + 1) * sizeof(UmsimPages));
    UMSIM_FOR_EACH_PROCESSOR (processor, planned->users ? 0 : processors_of(context))
        planned->copies[processor] = umsim_resident(block, processor);
    return planned;
}

Plan *plan_update(UmsimContext *context, const UmsimDispatch *dispatch)
{
    Plan *plan = umsim_state(context);
    if (!plan->workers)
        plan->workers = umsim_allocate(context, dispatch->workers * sizeof(PlannedWorker));
    plan->worker_count = dispatch->workers;
    if (!plan->unfinished)
        plan->origin_ps = plan->end_ps = umsim_now_ps(context);
    if (!dispatch->ended)
        return plan;
    const PlannedLaunch *slot = dispatch->ended->state;
    PlannedWorker *worker = &plan->workers[slot->worker];
    worker->backlog_ps -= slot->end_ps - slot->start_ps;
    worker->free_ps = umsim_now_ps(context) + worker->backlog_ps;
    plan->unfinished--;
    FOR_EACH_TOUCHED_BLOCK (touch, block, context, dispatch->ended)
        ((PlannedBlock *)umsim_block_state(context, block))->users--;
    return plan;
}

static uint64_t fetching_ps(UmsimContext *context, const UmsimPages *copies, UmsimPages wanted,
                            UmsimProcessor to)
{
    uint64_t time_ps = 0;
    wanted = umsim_pages_without(wanted, copies[to]);
    /* The CPU comes last, since a peer that has a copy is nearer. */
    for (UmsimProcessor from = umsim_machine(context)->gpu_count + 1;
         from-- && umsim_pages_any(wanted);) {
        time_ps += umsim_paging_time_ps(context, from, to,
                                        umsim_pages_count(umsim_pages_and(wanted, copies[from])));
        wanted = umsim_pages_without(wanted, copies[from]);
    }
    return time_ps + umsim_paging_time_ps(context, UMSIM_NOWHERE, to, umsim_pages_count(wanted));
}

Outlook plan_outlook(UmsimContext *context, const UmsimLaunch *launch, bool counts_movement)
{
    Outlook outlook = {0};
    UMSIM_FOR_EACH_PROCESSOR (processor, processors_of(context))
        outlook.time_ps[processor] = umsim_launch_time_ps(launch, processor);
    FOR_EACH_TOUCHED_BLOCK (touch, block, context, launch) {
        const UmsimPages *copies = planned_block(context, block)->copies;
        UmsimPages pages = umsim_touched_pages(context, touch, block, false);
        UmsimPages paged = umsim_pages_and(pages, umsim_paged(block));
        outlook.pages += umsim_pages_count(pages);
        UMSIM_FOR_EACH_PROCESSOR (processor, processors_of(context)) {
            outlook.present_pages[processor] +=
                umsim_pages_count(umsim_pages_and(pages, copies[processor]));
            if (counts_movement && outlook.time_ps[processor] != UMSIM_NEVER)
                outlook.time_ps[processor] += fetching_ps(context, copies, paged, processor);
        }
    }
    return outlook;
}

uint64_t plan_ready_ps(const UmsimContext *context, const UmsimLaunch *launch)
{
    uint64_t ready_ps = umsim_now_ps(context);
    for (size_t i = 0; i < launch->predecessor_count; i++)
        if (launch->predecessors[i]->end_ps == UMSIM_NEVER)
            ready_ps =
                later_of(ready_ps, ((PlannedLaunch *)launch->predecessors[i]->state)->end_ps);
    return ready_ps;
}

PlannedLaunch plan_earliest_finish(UmsimContext *context, const UmsimLaunch *launch,
                                   const Outlook *outlook, UmsimProcessors processors)
{
    const Plan *plan = umsim_state(context);
    uint64_t ready_ps = plan_ready_ps(context, launch);
    PlannedLaunch best = {UMSIM_NO_WORKER, UMSIM_NEVER, UMSIM_NEVER};
    for (uint32_t worker = 0; worker < plan->worker_count; worker++) {
        UmsimProcessor processor = umsim_worker_processor(context, worker);
        uint64_t start_ps = later_of(ready_ps, plan->workers[worker].free_ps);
        uint64_t time_ps = outlook->time_ps[processor];
        if (processors & UMSIM_ONLY(processor) && time_ps != UMSIM_NEVER &&
            start_ps + time_ps < best.end_ps)
            best = (PlannedLaunch){worker, start_ps, start_ps + time_ps};
    }
    return best;
}

/* Pages move even to a reader, unless they are advised to be read mostly. */
static void expect_pages(UmsimContext *context, const UmsimLaunch *launch, UmsimProcessor to)
{
    FOR_EACH_TOUCHED_BLOCK (touch, block, context, launch) {
        PlannedBlock *planned = planned_block(context, block);
        UmsimPages pages = umsim_touched_pages(context, touch, block, false), moved = pages;
        if (umsim_advice_of(block, umsim_pages_next(&pages, 0))->read_mostly)
            moved = umsim_touched_pages(context, touch, block, true);
        UMSIM_FOR_EACH_PROCESSOR (processor, processors_of(context))
            planned->copies[processor] = umsim_pages_without(planned->copies[processor], moved);
        planned->copies[to] = umsim_pages_or(planned->copies[to], pages);
        planned->users++;
    }
}

void plan_reserve(UmsimContext *context, const UmsimLaunch *launch, PlannedLaunch slot)
{
    Plan *plan = umsim_state(context);
    PlannedWorker *worker = &plan->workers[slot.worker];
    UmsimProcessor processor = umsim_worker_processor(context, slot.worker);
    *(PlannedLaunch *)launch->state = slot;
    worker->free_ps = later_of(worker->free_ps, slot.end_ps);
    worker->backlog_ps += slot.end_ps - slot.start_ps;
    plan->unfinished++;
    expect_pages(context, launch, processor);
    umsim_count(context, CPU_LAUNCHES, processor == UMSIM_CPU);
    uint64_t end_ps = later_of(plan->end_ps, slot.end_ps);
    umsim_count(context, PLANNED_NS,
                (end_ps - plan->origin_ps) / 1000 - (plan->end_ps - plan->origin_ps) / 1000);
    plan->end_ps = end_ps;
    umsim_charge_steps(context, plan->worker_count + launch->predecessor_count);
}

void plan_place(UmsimContext *context, const UmsimLaunch *launch, PlannedLaunch slot)
{
    plan_reserve(context, launch, slot);
    umsim_place_launch(context, launch, slot.worker);
}
