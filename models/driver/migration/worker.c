#include "models/driver/faults.h"

static void run_step(Event *event)
{
    Worker *worker = CONTAINER_OF(event, Worker, event);
    worker->clock_ps = MAX(worker->clock_ps, event->time_ps);
    worker->next_step(worker);
}

void *worker_new(Driver *driver, size_t bytes, UmsimProcessor processor, uint64_t time_ps)
{
    Worker *worker = g_malloc0(bytes);
    *worker = (Worker){.event.run = run_step,
                       .driver = driver,
                       .processor = processor,
                       .clock_ps = time_ps,
                       .held_blocks = g_ptr_array_new(),
                       .link.data = worker};
    g_queue_push_tail_link(&driver->workers, &worker->link);
    return worker;
}

void worker_free(Worker *worker)
{
    g_queue_unlink(&worker->driver->workers, &worker->link);
    g_ptr_array_unref(worker->held_blocks);
    g_free(worker);
}

void worker_spend(Worker *worker, WorkCause cause, uint64_t time_ps)
{
    worker->clock_ps += time_ps;
    worker->driver->stats.work_ps[cause] += time_ps;
}

void worker_continue(Worker *worker, WorkerStep step)
{
    worker->next_step = step;
    event_schedule(worker->driver->queue, &worker->event, worker->clock_ps);
}

static void actions_are_done(Worker *worker)
{
    worker_await_transfers(worker, worker->after_actions);
}

void worker_await_transfers(Worker *worker, WorkerStep step)
{
    if (worker->awaits_actions) {
        worker->awaits_actions = false;
        worker->after_actions = step;
        worker->next_step = actions_are_done;
        actions_await(worker->driver, &worker->event);
        return;
    }
    worker->next_step = step;
    worker->awaits_transfers = worker->transfers > 0;
    if (!worker->awaits_transfers)
        worker_continue(worker, step);
}

void worker_await_release(Worker *worker, WorkerStep step)
{
    worker->next_step = step;
    if (worker->driver->holding_workers)
        g_queue_push_tail(&worker->driver->sleepers, worker);
    else
        worker_continue(worker, step);
}

void worker_hold(Worker *worker, UmsimBlock *block, UmsimPages pages)
{
    if (!umsim_pages_any(pages))
        return;
    BlockSide *side = &block->sides[worker->processor];
    compact_add(&side->held, pages);
    block->holders |= UMSIM_ONLY(worker->processor);
    worker->driver->holding_workers += !worker->held_blocks->len;
    g_ptr_array_add(worker->held_blocks, block);
}

void worker_release(Worker *worker)
{
    Driver *driver = worker->driver;
    if (!worker->held_blocks->len)
        return;
    for (guint i = 0; i < worker->held_blocks->len; i++) {
        UmsimBlock *block = worker->held_blocks->pdata[i];
        compact_clear(&block->sides[worker->processor].held);
        block->holders &= ~UMSIM_ONLY(worker->processor);
    }
    g_ptr_array_set_size(worker->held_blocks, 0);
    driver->holding_workers--;
    driver->releases++;
    for (Worker *sleeper; (sleeper = g_queue_pop_head(&driver->sleepers));) {
        sleeper->clock_ps = MAX(sleeper->clock_ps, worker->clock_ps);
        worker_continue(sleeper, sleeper->next_step);
    }
}
