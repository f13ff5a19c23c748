/* The background thread, which does what policies ask for, in order. */
#include "models/driver/faults.h"

#include "models/driver/migration/frames.h"
#include "models/driver/migration/mapping.h"
#include "models/driver/migration/residency.h"

struct Action {
    enum { CHANGES_PAGES, MAKES_ROOM, WAKES_WAITER } kind;
    UmsimAction action;
    UmsimBlock *block;
    UmsimPages pages;
    UmsimProcessor processor;
    Event *waiter;
    UmsimPages prefetched; /* those that the prefetcher asked for */
};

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
            mapping_revoke(&visit, action->processor,
                           umsim_pages_without(remote, compact_get(side->held)), PERMIT_READ);
    }
    visit_end(&visit);
}

static void move_pages(Worker *worker, const Action *action)
{
    UmsimBlock *block = action->block;
    const UmsimPages *resident = &block->sides[action->processor].resident;
    UmsimPages absent =
        umsim_pages_without(umsim_pages_and(action->prefetched, block->populated), *resident);
    service_move(worker, block, action->pages, action->processor, UMSIM_CAUSE_POLICY,
                 action->action == UMSIM_DUPLICATE);
    residency_note_prefetched(worker->driver, block, action->processor,
                              umsim_pages_and(absent, *resident));
}

/* Pages that cannot move just now are left alone: an action is a wish, and may be stale by now. */
static void change_pages(Worker *worker, const Action *action)
{
    if (action->block->latest_action == action)
        action->block->latest_action = NULL;
    if (action->action == UMSIM_MOVE || action->action == UMSIM_DUPLICATE) {
        move_pages(worker, action);
    } else if (action->action == UMSIM_REQUEST) {
        worker->processor = action->processor;
        service_demand(worker, &(Demand){.block = action->block, .pages = action->pages},
                       UMSIM_CAUSE_ACCESS_COUNTER);
        worker->processor = UMSIM_NOWHERE;
    } else if (action->action == UMSIM_EVICT) {
        eviction_evict_pages(worker, action->processor, action->block, action->pages);
    } else {
        change_mappings(worker, action);
    }
}

static void make_room(Worker *worker, UmsimProcessor gpu)
{
    GpuMemory *memory = &worker->driver->memories[gpu];
    uint64_t frames = memory->room_wanted;
    memory->room_wanted = 0;
    eviction_make_room(worker, gpu, NULL, frames);
}

static void run_next_action(Worker *worker)
{
    Driver *driver = worker->driver;
    const Action *next = g_queue_peek_head(&driver->actions);
    driver->background_is_busy = next != NULL;
    if (!next)
        return;
    if (next->kind == WAKES_WAITER && worker->transfers) {
        worker_await_transfers(worker, run_next_action);
        return;
    }
    g_autofree Action *action = g_queue_pop_head(&driver->actions);
    if (action->kind == CHANGES_PAGES)
        change_pages(worker, action);
    else if (action->kind == MAKES_ROOM)
        make_room(worker, action->processor);
    else
        event_schedule(driver->queue, action->waiter, worker->clock_ps);
    driver_note_turn(driver);
    worker_continue(worker, run_next_action);
}

static Action *enqueue(Driver *driver, Action action)
{
    Action *queued = g_memdup2(&action, sizeof action);
    g_queue_push_tail(&driver->actions, queued);
    if (!driver->background_is_busy) {
        driver->background_is_busy = true;
        worker_continue(driver->background, run_next_action);
    }
    return queued;
}

void action_queue(Driver *driver, UmsimAction action, UmsimBlock *block, UmsimPages pages,
                  UmsimProcessor processor, bool is_prefetch)
{
    Action *latest = block->latest_action;
    if (!latest || latest->action != action || latest->processor != processor)
        latest = block->latest_action =
            enqueue(driver, (Action){CHANGES_PAGES, action, block, .processor = processor});
    latest->pages = umsim_pages_or(latest->pages, pages);
    if (is_prefetch)
        latest->prefetched = umsim_pages_or(latest->prefetched, pages);
}

void action_queue_room(Driver *driver, UmsimProcessor gpu, uint64_t frames)
{
    GpuMemory *memory = &driver->memories[gpu];
    if (!memory->room_wanted)
        enqueue(driver, (Action){.kind = MAKES_ROOM, .processor = gpu});
    memory->room_wanted = MAX(memory->room_wanted, frames);
}

void actions_await(Driver *driver, Event *waiter)
{
    enqueue(driver, (Action){.kind = WAKES_WAITER, .waiter = waiter});
}
