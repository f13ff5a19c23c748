#include "models/driver/threads/prefetch_calls.h"

#include "models/driver/migration/direct_move.h"
#include "models/driver/migration/residency.h"

typedef struct {
    Worker worker;
    PrefetchThreads *threads;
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

/* Returns false if a fault that has just been served must use the pages first. */
static bool discard(const Pager *pager, Worker *worker, UmsimBlock *block, AddressRange range)
{
    if (block->holders)
        return false;
    uint64_t page_bytes = pager->geometry->page_bytes;
    uint64_t start = divide_up(range.address, page_bytes) * page_bytes;
    uint64_t end = (range.address + range.bytes) / page_bytes * page_bytes;
    UmsimPages pages = span_pages(
        block_page_span(pager->space, block, (AddressRange){start, MAX(start, end) - start}));
    BlockOp op = block_op_begin(pager, worker, block);
    block_op_spend(&op, WORK_FETCH, pager->config->costs.block_ps);
    for (guint i = 0; i < block->regions->len; i++) {
        const Region *region = block_region(block, i);
        if (region->advice.kind == UMSIM_MEMORY_MANAGED && !region->is_hmm)
            residency_discard(&op, umsim_pages_and(pages, block_paged_pages(block, region)));
    }
    block_op_end(&op);
    return true;
}

static bool serve_block(Prefetch *prefetch, UmsimBlock *block)
{
    const Pager *pager = prefetch->threads->env->pager;
    AddressRange rest = {prefetch->next, prefetch->end - prefetch->next};
    if (prefetch->to == UMSIM_NOWHERE)
        return discard(pager, &prefetch->worker, block, rest);
    return direct_move(pager, &prefetch->worker, block,
                       span_pages(block_page_span(pager->space, block, rest)), prefetch->to,
                       UMSIM_CAUSE_EXPLICIT, false);
}

static void prefetch_next_block(Worker *worker)
{
    Prefetch *prefetch = (Prefetch *)worker;
    const ThreadEnvironment *env = prefetch->threads->env;
    const Pager *pager = env->pager;
    if (prefetch->next >= prefetch->end) {
        actions_await_work(env->actions, worker, finish_prefetch);
        return;
    }
    uint64_t *thread_free_ps =
        &prefetch->threads->free_ps[prefetch->to == UMSIM_NOWHERE ? UMSIM_CPU : prefetch->to];
    if (*thread_free_ps > worker->clock_ps) {
        worker->clock_ps = *thread_free_ps;
        worker_continue(worker, prefetch_next_block);
        return;
    }
    UmsimBlock *block = va_space_block(pager->space, prefetch->next);
    if (!serve_block(prefetch, block)) {
        worker_await_release(worker, prefetch_next_block);
        return;
    }
    *thread_free_ps = worker->clock_ps;
    prefetch->next = block->address + UMSIM_BLOCK_BYTES;
    pager->machine->queue->progress++;
    worker_continue(worker, prefetch_next_block);
}

void prefetch_call_begin(PrefetchThreads *threads, AddressRange range, UmsimProcessor to,
                         uint64_t time_ps, PrefetchDone done, void *owner)
{
    const Pager *pager = threads->env->pager;
    Prefetch *prefetch = worker_new(pager->workers, sizeof *prefetch, UMSIM_NOWHERE, time_ps);
    prefetch->threads = threads;
    prefetch->next = range.address;
    prefetch->end = range.address + range.bytes;
    prefetch->to = to;
    prefetch->done = done;
    prefetch->owner = owner;
    prefetch->worker.owes_flush = true;
    worker_spend(&prefetch->worker, WORK_FETCH, pager->config->costs.prefetch_call_ps);
    worker_continue(&prefetch->worker, prefetch_next_block);
}
