/* The program's explicit prefetches. */
#include "models/driver/faults.h"

#include "models/driver/state/va_space.h"

typedef struct {
    Worker worker;
    uint64_t next, end;
    UmsimProcessor to;
    PrefetchDone done;
    void *owner;
} Prefetch;

static void finish_prefetch(Worker *worker)
{
    Prefetch *prefetch = (Prefetch *)worker;
    prefetch->done(prefetch->owner, worker->clock_ps);
    worker_free(worker);
}

static void prefetch_next_block(Worker *worker)
{
    Prefetch *prefetch = (Prefetch *)worker;
    if (prefetch->next >= prefetch->end) {
        worker_await_transfers(worker, finish_prefetch);
        return;
    }
    /* One thread does the CPU's part of all prefetches to a processor, whatever their streams. */
    uint64_t *thread_free_ps = &worker->driver->prefetcher_free_ps[prefetch->to];
    if (*thread_free_ps > worker->clock_ps) {
        worker->clock_ps = *thread_free_ps;
        worker_continue(worker, prefetch_next_block);
        return;
    }
    UmsimBlock *block = address_space_block(worker->driver, prefetch->next);
    unsigned first = 0, end = 0;
    block_page_span(worker->driver, block,
                    (AddressRange){prefetch->next, prefetch->end - prefetch->next}, &first, &end);
    if (!service_move(worker, block, umsim_pages_range(first, end), prefetch->to,
                      UMSIM_CAUSE_EXPLICIT, false)) {
        worker_await_release(worker, prefetch_next_block);
        return;
    }
    *thread_free_ps = worker->clock_ps;
    prefetch->next = block->address + UMSIM_BLOCK_BYTES;
    worker->driver->machine->progress++;
    worker_continue(worker, prefetch_next_block);
}

void prefetch_start(Driver *driver, AddressRange range, UmsimProcessor to, uint64_t time_ps,
                    PrefetchDone done, void *owner)
{
    Prefetch *prefetch = worker_new(driver, sizeof *prefetch, UMSIM_NOWHERE, time_ps);
    prefetch->next = range.address;
    prefetch->end = range.address + range.bytes;
    prefetch->to = to;
    prefetch->done = done;
    prefetch->owner = owner;
    prefetch->worker.owes_flush = true;
    worker_spend(&prefetch->worker, WORK_FETCH, driver->config.costs.prefetch_call_ps);
    worker_continue(&prefetch->worker, prefetch_next_block);
}
