#include "models/driver/migration/worker.h"

static void run_step(Event *event)
{
    Worker *worker = CONTAINER_OF(event, Worker, event);
    worker->clock_ps = MAX(worker->clock_ps, event->time_ps);
    worker->next_step(worker);
}

void *worker_new(Workers *workers, size_t bytes, UmsimProcessor processor, uint64_t time_ps)
{
    Worker *worker = g_malloc0(bytes);
    *worker = (Worker){.event.run = run_step,
                       .workers = workers,
                       .processor = processor,
                       .clock_ps = time_ps,
                       .holds = hold_list_new(),
                       .link.data = worker};
    g_queue_push_tail_link(&workers->all, &worker->link);
    return worker;
}

void worker_free(Worker *worker)
{
    g_queue_unlink(&worker->workers->all, &worker->link);
    hold_list_clear(&worker->holds);
    g_free(worker);
}

void workers_clear(Workers *workers)
{
    while (workers->all.head)
        worker_free(workers->all.head->data);
    g_queue_clear(&workers->sleepers);
}

void worker_continue(Worker *worker, WorkerStep step)
{
    worker->next_step = step;
    event_schedule(worker->workers->queue, &worker->event, worker->clock_ps);
}

void worker_await_transfers(Worker *worker, WorkerStep step)
{
    worker->next_step = step;
    worker->awaits_transfers = worker->transfers > 0;
    if (!worker->awaits_transfers)
        worker_continue(worker, step);
}

static void wake(Worker *worker, uint64_t time_ps)
{
    worker->clock_ps = MAX(worker->clock_ps, time_ps);
    worker_continue(worker, worker->next_step);
}

void worker_note_transfer_done(Worker *worker, uint64_t time_ps)
{
    if (--worker->transfers || !worker->awaits_transfers)
        return;
    worker->awaits_transfers = false;
    wake(worker, time_ps);
}

void worker_await_release(Worker *worker, WorkerStep step)
{
    worker->next_step = step;
    if (worker->workers->holds.holders)
        g_queue_push_tail(&worker->workers->sleepers, worker);
    else
        worker_continue(worker, step);
}

void worker_hold(Worker *worker, UmsimBlock *block, UmsimPages pages)
{
    holds_add(&worker->workers->holds, &worker->holds, worker->processor, block, pages);
}

void worker_release(Worker *worker)
{
    Workers *workers = worker->workers;
    if (hold_list_is_empty(&worker->holds))
        return;
    holds_release(&workers->holds, &worker->holds, worker->processor);
    for (Worker *sleeper; (sleeper = g_queue_pop_head(&workers->sleepers));)
        wake(sleeper, worker->clock_ps);
}
