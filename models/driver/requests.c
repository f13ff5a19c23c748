/* Work that no fault asked for: the program's explicit prefetches, and policies' actions. */
#include "models/driver/faults.h"

#include "models/driver/address_space.h"
#include "models/driver/frames.h"
#include "models/driver/mapping.h"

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
    UmsimBlock *block = address_space_block(worker->driver, prefetch->next);
    unsigned first = 0, end = 0;
    block_page_span(worker->driver, block,
                    (AddressRange){prefetch->next, prefetch->end - prefetch->next}, &first, &end);
    if (!service_move(worker, block, umsim_pages_range(first, end), prefetch->to,
                      UMSIM_CAUSE_EXPLICIT, false)) {
        worker_await_release(worker, prefetch_next_block);
        return;
    }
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
    worker_spend(&prefetch->worker, WORK_FETCH, driver->config.costs.prefetch_call_ps);
    worker_continue(&prefetch->worker, prefetch_next_block);
}

typedef struct {
    UmsimAction action;
    UmsimBlock *block;
    UmsimPages pages;
    UmsimProcessor processor;
} Action;

static void change_mappings(Worker *worker, const Action *action)
{
    UmsimBlock *block = action->block;
    const BlockSide *side = &block->sides[action->processor];
    Visit visit = visit_begin(worker, block);
    if (action->action == UMSIM_MAP)
        mapping_grant(&visit, action->processor, &(Grant){.pages = action->pages});
    for (guint i = 0; action->action == UMSIM_UNMAP_REMOTE && i < block->regions->len; i++) {
        const Region *region = block_region(block, i);
        UmsimPages remote = umsim_pages_without(
            umsim_pages_and(action->pages, block_paged_pages(block, region)), side->resident);
        if (!(region->advice.accessed_by & UMSIM_ONLY(action->processor)))
            mapping_revoke(&visit, action->processor, umsim_pages_without(remote, side->held),
                           PERMIT_READ);
    }
    visit_end(&visit);
}

/* Pages that cannot move just now are left alone: an action is a wish, and may be stale by now. */
static void run_next_action(Worker *worker)
{
    Driver *driver = worker->driver;
    g_autofree Action *action = g_queue_pop_head(&driver->actions);
    driver->background_is_busy = action != NULL;
    if (!action)
        return;
    if (action->action == UMSIM_MOVE || action->action == UMSIM_DUPLICATE)
        service_move(worker, action->block, action->pages, action->processor, UMSIM_CAUSE_POLICY,
                     action->action == UMSIM_DUPLICATE);
    else if (action->action == UMSIM_EVICT)
        eviction_evict_pages(worker, action->processor, action->block, action->pages);
    else
        change_mappings(worker, action);
    driver_note_turn(driver);
    worker_continue(worker, run_next_action);
}

void action_queue(Driver *driver, UmsimAction action, UmsimBlock *block, UmsimPages pages,
                  UmsimProcessor processor)
{
    Action queued = {action, block, pages, processor};
    g_queue_push_tail(&driver->actions, g_memdup2(&queued, sizeof queued));
    if (driver->background_is_busy)
        return;
    driver->background_is_busy = true;
    worker_continue(driver->background, run_next_action);
}
