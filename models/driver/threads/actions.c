#include "models/driver/threads/actions.h"

#include "models/driver/migration/eviction.h"
#include "models/driver/migration/page_action.h"

typedef struct ActionThread ActionThread;

/* Someone who waits for every thread to finish what it had been given. */
typedef struct {
    Event *waiter;
    unsigned threads_left;
    uint64_t done_ps;
} Barrier;

typedef struct Action {
    enum { CHANGES_PAGES, MAKES_ROOM, JOINS_BARRIER } kind;
    PageAction change;
    Barrier *barrier; /* a counted reference */
    uint64_t ready_ps;
    ActionThread *thread;
    struct Action *successor; /* the next action on the block, which waits for this one */
    bool is_blocked;          /* an earlier action on the block has yet to be performed */
    bool is_passed_over;
} Action;

struct ActionThread {
    Worker worker;
    Actions *actions;
    UmsimProcessor gpu;
    GQueue waiting;
    GQueue passed_over; /* whose turn came while they were blocked */
    bool is_busy;
    uint64_t room_wanted; /* frames, by the action that waits to make it */
};

struct Actions {
    const Pager *pager;
    Watchdog *watchdog;
    ActionThread *threads[MOST_PROCESSORS]; /* of the GPUs */
    Resource deciding;                      /* see actions_charge */
    BlockTable latest;                      /* each block's latest Action, while that waits */
};

static UmsimProcessors gpus_of(const Actions *actions)
{
    return actions->pager->machine->spec.gpus;
}

Actions *actions_new(const Pager *pager, Watchdog *watchdog)
{
    Actions *actions = g_new(Actions, 1);
    *actions = (Actions){pager, watchdog, .latest = block_table_new(sizeof(Action *))};
    UMSIM_FOR_EACH_PROCESSOR (gpu, gpus_of(actions)) {
        actions->threads[gpu] = worker_new(pager->workers, sizeof(ActionThread), UMSIM_NOWHERE, 0);
        actions->threads[gpu]->actions = actions;
        actions->threads[gpu]->gpu = gpu;
    }
    return actions;
}

static void action_free(void *data)
{
    Action *action = data;
    if (action->barrier)
        g_rc_box_release(action->barrier);
    g_free(action);
}

void actions_free(Actions *actions)
{
    UMSIM_FOR_EACH_PROCESSOR (gpu, gpus_of(actions)) {
        g_queue_clear_full(&actions->threads[gpu]->waiting, action_free);
        g_queue_clear_full(&actions->threads[gpu]->passed_over, action_free);
        worker_free(&actions->threads[gpu]->worker);
    }
    block_table_clear(&actions->latest);
    g_free(actions);
}

static void run_next_action(Worker *worker);

static void wake(ActionThread *thread)
{
    if (!thread->is_busy)
        worker_continue(&thread->worker, run_next_action);
    thread->is_busy = true;
}

static void unblock(Action *action, uint64_t time_ps)
{
    action->is_blocked = false;
    action->ready_ps = MAX(action->ready_ps, time_ps);
    if (action->is_passed_over) {
        g_queue_remove(&action->thread->passed_over, action);
        g_queue_push_head(&action->thread->waiting, action);
        wake(action->thread);
    }
}

static void perform(ActionThread *thread, const Action *action)
{
    Actions *actions = thread->actions;
    Worker *worker = &thread->worker;
    if (action->kind == CHANGES_PAGES) {
        Action **latest = block_table_at(&actions->latest, action->change.block);
        if (*latest == action)
            *latest = NULL;
        page_action_perform(actions->pager, worker, &action->change);
        if (action->successor)
            unblock(action->successor, worker->clock_ps);
    } else if (action->kind == MAKES_ROOM) {
        uint64_t frames = thread->room_wanted;
        thread->room_wanted = 0;
        eviction_make_room(actions->pager, worker, thread->gpu, NULL, frames);
    } else {
        Barrier *barrier = action->barrier;
        barrier->done_ps = MAX(barrier->done_ps, worker->clock_ps);
        if (!--barrier->threads_left)
            event_schedule(worker->workers->queue, barrier->waiter, barrier->done_ps);
    }
}

/* Null if the thread has nothing to do until another gives it work or unblocks some. */
static const Action *next_runnable(ActionThread *thread)
{
    Action *next;
    while ((next = g_queue_peek_head(&thread->waiting)) && next->is_blocked) {
        next->is_passed_over = true;
        g_queue_push_tail(&thread->passed_over, g_queue_pop_head(&thread->waiting));
    }
    return next && next->kind == JOINS_BARRIER && thread->passed_over.length ? NULL : next;
}

static void run_next_action(Worker *worker)
{
    ActionThread *thread = CONTAINER_OF(worker, ActionThread, worker);
    const Action *next = next_runnable(thread);
    thread->is_busy = next != NULL;
    if (!next)
        return;
    if (next->ready_ps > worker->clock_ps) {
        worker->clock_ps = next->ready_ps;
        worker_continue(worker, run_next_action);
        return;
    }
    if (next->kind == JOINS_BARRIER && worker->transfers) {
        worker_await_transfers(worker, run_next_action);
        return;
    }
    Action *action = g_queue_pop_head(&thread->waiting);
    perform(thread, action);
    action_free(action);
    watchdog_note_turn(thread->actions->watchdog);
    worker_continue(worker, run_next_action);
}

static Action *enqueue(ActionThread *thread, Action action)
{
    action.ready_ps = thread->actions->deciding.free_ps;
    action.thread = thread;
    Action *queued = g_memdup2(&action, sizeof action);
    g_queue_push_tail(&thread->waiting, queued);
    wake(thread);
    return queued;
}

/* What goes to the CPU is the work of the GPU that it leaves, which so stays in order with that
 * GPU's arrivals. */
static ActionThread *thread_for(const Actions *actions, const UmsimBlock *block, UmsimPages pages,
                                UmsimProcessor processor)
{
    if (processor != UMSIM_CPU)
        return actions->threads[processor];
    UMSIM_FOR_EACH_PROCESSOR (gpu, gpus_of(actions))
        if (umsim_pages_any(umsim_pages_and(pages, block->on[gpu].resident)))
            return actions->threads[gpu];
    return actions->threads[UMSIM_GPU(0)];
}

void actions_queue(Actions *actions, UmsimAction action, UmsimBlock *block, UmsimPages pages,
                   UmsimProcessor processor, bool is_prefetch)
{
    Action **slot = block_table_at(&actions->latest, block), *earlier = *slot;
    if (!earlier || earlier->change.what != action || earlier->change.processor != processor) {
        *slot = enqueue(thread_for(actions, block, pages, processor),
                        (Action){CHANGES_PAGES,
                                 {action, block, .processor = processor},
                                 .is_blocked = earlier != NULL});
        if (earlier)
            earlier->successor = *slot;
    }
    PageAction *latest = &(*slot)->change;
    latest->pages = umsim_pages_or(latest->pages, pages);
    if (is_prefetch)
        latest->prefetched = umsim_pages_or(latest->prefetched, pages);
}

void actions_queue_room(Actions *actions, UmsimProcessor gpu, uint64_t frames)
{
    ActionThread *thread = actions->threads[gpu];
    if (!thread->room_wanted)
        enqueue(thread, (Action){.kind = MAKES_ROOM});
    thread->room_wanted = MAX(thread->room_wanted, frames);
}

static uint64_t pending_on(const ActionThread *thread)
{
    return (uint64_t)thread->waiting.length + thread->passed_over.length + thread->worker.transfers;
}

uint64_t actions_pending(const Actions *actions, UmsimProcessors gpus)
{
    uint64_t pending = 0;
    UMSIM_FOR_EACH_PROCESSOR (gpu, gpus & gpus_of(actions))
        pending += pending_on(actions->threads[gpu]);
    return pending;
}

void actions_charge(Actions *actions, uint64_t time_ps)
{
    actions->pager->stats->work_ps[WORK_POLICY] += time_ps;
    resource_queue(&actions->deciding, actions->pager->machine->queue->now_ps, time_ps);
}

void actions_await(Actions *actions, Event *waiter)
{
    Barrier *barrier = g_rc_box_new0(Barrier);
    barrier->waiter = waiter;
    UMSIM_FOR_EACH_PROCESSOR (gpu, gpus_of(actions)) {
        barrier->threads_left++;
        enqueue(actions->threads[gpu],
                (Action){.kind = JOINS_BARRIER, .barrier = g_rc_box_acquire(barrier)});
    }
    g_rc_box_release(barrier);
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
