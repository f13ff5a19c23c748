#include "models/driver/threads/actions.h"

#include "models/driver/migration/direct_move.h"
#include "models/driver/migration/eviction.h"
#include "models/driver/migration/fault_service.h"
#include "models/driver/migration/mapping.h"

typedef struct {
    enum { CHANGES_PAGES, MAKES_ROOM, WAKES_WAITER } kind;
    UmsimAction action;
    UmsimBlock *block;
    UmsimPages pages;
    UmsimProcessor processor;
    Event *waiter;
    uint64_t ready_ps;
    UmsimPages prefetched; /* those that the prefetcher asked for */
} Action;

struct Actions {
    Worker worker;
    const Pager *pager;
    Watchdog *watchdog;
    GQueue waiting;
    bool is_busy;
    Resource deciding;                     /* see actions_charge */
    BlockTable latest;                     /* each block's latest Action, while that waits */
    uint64_t room_wanted[MOST_PROCESSORS]; /* frames, by the action that waits to make it */
};

Actions *actions_new(const Pager *pager, Watchdog *watchdog)
{
    Actions *actions = worker_new(pager->workers, sizeof *actions, UMSIM_NOWHERE, 0);
    actions->pager = pager;
    actions->watchdog = watchdog;
    actions->latest = block_table_new(sizeof(Action *));
    return actions;
}

void actions_free(Actions *actions)
{
    g_queue_clear_full(&actions->waiting, g_free);
    block_table_clear(&actions->latest);
    worker_free(&actions->worker);
}

/* Mappings that advice asks for stay, and so do those that a faulted access is about to use. */
static void unmap_remote(BlockOp *op, UmsimProcessor processor, UmsimPages pages)
{
    const UmsimBlock *block = op->block;
    const ProcessorState *state = &block->on[processor];
    pages = umsim_pages_without(pages, umsim_pages_or(state->resident, compact_get(state->held)));
    for (guint i = 0; i < block->regions->len; i++) {
        const Region *region = block_region(block, i);
        if (!(region->advice.accessed_by & UMSIM_ONLY(processor)))
            mapping_revoke(op, processor, umsim_pages_and(pages, block_paged_pages(block, region)),
                           PERMIT_READ);
    }
}

static void change_mappings(const Pager *pager, Worker *worker, const Action *action)
{
    BlockOp op = block_op_begin(pager, worker, action->block);
    if (action->action == UMSIM_MAP)
        mapping_grant(&op, action->processor, &(Grant){.pages = action->pages});
    else
        unmap_remote(&op, action->processor, action->pages);
    block_op_end(&op);
}

static void move_pages(const Pager *pager, Worker *worker, const Action *action)
{
    UmsimBlock *block = action->block;
    const UmsimPages *resident = &block->on[action->processor].resident;
    UmsimPages absent =
        umsim_pages_without(umsim_pages_and(action->prefetched, block->populated), *resident);
    direct_move(pager, worker, block, action->pages, action->processor, UMSIM_CAUSE_POLICY,
                action->action == UMSIM_DUPLICATE);
    REPORT(pager->observers, on_prefetched, block, action->processor,
           umsim_pages_and(absent, *resident));
}

/* Pages that cannot move just now are left alone: an action is a wish, and may be stale by now. */
static void change_pages(const Pager *pager, Worker *worker, const Action *action)
{
    if (action->action == UMSIM_MOVE || action->action == UMSIM_DUPLICATE) {
        move_pages(pager, worker, action);
    } else if (action->action == UMSIM_REQUEST) {
        worker->processor = action->processor;
        service_demand(pager, worker, &(Demand){.block = action->block, .pages = action->pages},
                       UMSIM_CAUSE_ACCESS_COUNTER);
        worker->processor = UMSIM_NOWHERE;
    } else if (action->action == UMSIM_EVICT) {
        eviction_evict_pages(pager, worker, action->processor, action->block, action->pages);
    } else {
        change_mappings(pager, worker, action);
    }
}

static void perform(Actions *actions, const Action *action)
{
    Worker *worker = &actions->worker;
    if (action->kind == CHANGES_PAGES) {
        Action **latest = block_table_at(&actions->latest, action->block);
        if (*latest == action)
            *latest = NULL;
        change_pages(actions->pager, worker, action);
    } else if (action->kind == MAKES_ROOM) {
        uint64_t frames = actions->room_wanted[action->processor];
        actions->room_wanted[action->processor] = 0;
        eviction_make_room(actions->pager, worker, action->processor, NULL, frames);
    } else {
        event_schedule(worker->workers->queue, action->waiter, worker->clock_ps);
    }
}

static void run_next_action(Worker *worker)
{
    Actions *actions = CONTAINER_OF(worker, Actions, worker);
    const Action *next = g_queue_peek_head(&actions->waiting);
    actions->is_busy = next != NULL;
    if (!next)
        return;
    if (next->ready_ps > worker->clock_ps) {
        worker->clock_ps = next->ready_ps;
        worker_continue(worker, run_next_action);
        return;
    }
    if (next->kind == WAKES_WAITER && worker->transfers) {
        worker_await_transfers(worker, run_next_action);
        return;
    }
    g_autofree Action *action = g_queue_pop_head(&actions->waiting);
    perform(actions, action);
    watchdog_note_turn(actions->watchdog);
    worker_continue(worker, run_next_action);
}

static Action *enqueue(Actions *actions, Action action)
{
    action.ready_ps = actions->deciding.free_ps;
    Action *queued = g_memdup2(&action, sizeof action);
    g_queue_push_tail(&actions->waiting, queued);
    if (!actions->is_busy) {
        actions->is_busy = true;
        worker_continue(&actions->worker, run_next_action);
    }
    return queued;
}

void actions_queue(Actions *actions, UmsimAction action, UmsimBlock *block, UmsimPages pages,
                   UmsimProcessor processor, bool is_prefetch)
{
    Action **slot = block_table_at(&actions->latest, block), *latest = *slot;
    if (!latest || latest->action != action || latest->processor != processor)
        latest = *slot =
            enqueue(actions, (Action){CHANGES_PAGES, action, block, .processor = processor});
    latest->pages = umsim_pages_or(latest->pages, pages);
    if (is_prefetch)
        latest->prefetched = umsim_pages_or(latest->prefetched, pages);
}

void actions_queue_room(Actions *actions, UmsimProcessor gpu, uint64_t frames)
{
    if (!actions->room_wanted[gpu])
        enqueue(actions, (Action){.kind = MAKES_ROOM, .processor = gpu});
    actions->room_wanted[gpu] = MAX(actions->room_wanted[gpu], frames);
}

uint64_t actions_pending(const Actions *actions)
{
    return actions->waiting.length + (uint64_t)actions->worker.transfers;
}

void actions_charge(Actions *actions, uint64_t time_ps)
{
    actions->pager->stats->work_ps[WORK_POLICY] += time_ps;
    resource_queue(&actions->deciding, actions->pager->machine->queue->now_ps, time_ps);
}

void actions_await(Actions *actions, Event *waiter)
{
    enqueue(actions, (Action){.kind = WAKES_WAITER, .waiter = waiter});
}

static void await_own_transfers(Worker *worker)
{
    worker_await_transfers(worker, worker->after_actions);
}

void actions_await_work(Actions *actions, Worker *worker, WorkerStep step)
{
    if (!worker->awaits_actions) {
        worker_await_transfers(worker, step);
        return;
    }
    worker->awaits_actions = false;
    worker->after_actions = step;
    worker->next_step = await_own_transfers;
    actions_await(actions, &worker->event);
}
