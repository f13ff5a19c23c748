/* The copies that a visit queues, run one after another once what they follow is done. */
#include "models/driver/migration/mapping.h"
#include "models/observers/checker.h"

typedef struct {
    UmsimProcessor from, to;
    uint64_t bytes, commands;
} CopyStep;

struct Transfer {
    Event event;
    CopyJob job;
    Worker *worker;
    UmsimBlock *block;
    Transfer *next; /* of the block */
    UmsimPages moving;
    uint64_t earliest_ps;
    uint32_t blockers;
    GSList *followers;
    CopyStep *steps;
    uint32_t step_count, steps_done;
    bool evicts;
};

Visit visit_begin(Worker *worker, UmsimBlock *block)
{
    Transfer *transfer = g_new(Transfer, 1);
    *transfer = (Transfer){.worker = worker, .block = block};
    return (Visit){
        .worker = worker, .driver = worker->driver, .block = block, .transfer = transfer};
}

void visit_spend(Visit *visit, WorkCause cause, uint64_t time_ps)
{
    worker_spend(visit->worker, visit->evicts ? WORK_EVICT : cause, time_ps);
}

void visit_note_moving(Visit *visit, UmsimPages pages)
{
    visit->transfer->moving = umsim_pages_or(visit->transfer->moving, pages);
}

void visit_add_copy(Visit *visit, UmsimProcessor from, UmsimProcessor to, uint64_t bytes,
                    uint64_t commands)
{
    Transfer *transfer = visit->transfer;
    transfer->steps = g_renew(CopyStep, transfer->steps, transfer->step_count + 1);
    transfer->steps[transfer->step_count++] = (CopyStep){from, to, bytes, commands};
    visit_spend(visit, from == UMSIM_NOWHERE ? WORK_ZERO : WORK_COPY,
                commands * visit->driver->config.costs.copy_command_ps);
    CopyStats *stats = &visit->driver->stats.copies[copy_direction(from, to)];
    stats->bytes += bytes;
    stats->commands += commands;
}

void visit_follow(Visit *visit, UmsimBlock *other)
{
    Transfer *leader = other->last_transfer;
    if (leader && !(leader->followers && leader->followers->data == visit->transfer)) {
        leader->followers = g_slist_prepend(leader->followers, visit->transfer);
        visit->transfer->blockers++;
    }
}

static void transfer_free(Transfer *transfer)
{
    g_slist_free(transfer->followers);
    g_free(transfer->steps);
    g_free(transfer);
}

void block_free_transfers(UmsimBlock *block)
{
    while (block->first_transfer) {
        Transfer *transfer = block->first_transfer;
        block->first_transfer = transfer->next;
        transfer_free(transfer);
    }
}

static void complete(Transfer *transfer, uint64_t time_ps)
{
    UmsimBlock *block = transfer->block;
    Worker *worker = transfer->worker;
    Driver *driver = worker->driver;
    block->first_transfer = transfer->next;
    if (!transfer->next)
        block->last_transfer = NULL;
    UmsimPages still_moving = {0};
    for (const Transfer *later = transfer->next; later; later = later->next)
        still_moving = umsim_pages_or(still_moving, later->moving);
    mapping_commit(driver, block, still_moving);
    if (driver->checking)
        check_block(driver, block);

    transfer->followers = g_slist_reverse(transfer->followers);
    for (GSList *link = transfer->followers; link; link = link->next) {
        Transfer *follower = link->data;
        follower->earliest_ps = MAX(follower->earliest_ps, time_ps);
        if (!--follower->blockers)
            event_schedule(driver->queue, &follower->event, follower->earliest_ps);
    }
    transfer_free(transfer);
    if (!--worker->transfers && worker->awaits_transfers) {
        worker->awaits_transfers = false;
        worker->clock_ps = MAX(worker->clock_ps, time_ps);
        worker_continue(worker, worker->next_step);
    }
}

static void add_to_timeline(const Transfer *transfer, uint64_t end_ps)
{
    static const char *const names[] = {"copy to GPU", "copy to host", "copy to peer", "zero"};
    const CopyJob *job = &transfer->job;
    const char *name = names[copy_direction(job->from, job->to)];
    g_autofree char *track =
        g_strdup_printf("gpu%u %s", copy_owner(job->from, job->to) - UMSIM_GPU(0), name);
    g_autofree char *block = g_strdup_printf("0x%" PRIx64, transfer->block->address);
    timeline_add(transfer->worker->driver->timeline, track,
                 transfer->evicts ? "eviction copy" : name, job->start_ps, end_ps,
                 json_pack("{s:s, s:I, s:I}", "block", block, "bytes", (json_int_t)job->bytes,
                           "copies", (json_int_t)job->commands));
}

static void take_next_step(Transfer *transfer, uint64_t time_ps);

static void copy_done(CopyJob *job, uint64_t time_ps)
{
    Transfer *transfer = CONTAINER_OF(job, Transfer, job);
    Driver *driver = transfer->worker->driver;
    WorkCause cause = job->from == UMSIM_NOWHERE ? WORK_ZERO : WORK_COPY;
    driver->stats.work_ps[transfer->evicts ? WORK_EVICT : cause] += time_ps - job->start_ps;
    driver->stats.copies[copy_direction(job->from, job->to)].time_ps += time_ps - job->start_ps;
    if (driver->timeline)
        add_to_timeline(transfer, time_ps);
    take_next_step(transfer, time_ps);
}

static void take_next_step(Transfer *transfer, uint64_t time_ps)
{
    if (transfer->steps_done == transfer->step_count) {
        complete(transfer, time_ps);
        return;
    }
    const CopyStep *step = &transfer->steps[transfer->steps_done++];
    transfer->job =
        (CopyJob){NULL, step->from, step->to, step->bytes, step->commands, time_ps, copy_done};
    copy_submit(transfer->worker->driver->machine, &transfer->job);
}

static void start(Event *event)
{
    take_next_step(CONTAINER_OF(event, Transfer, event), event->time_ps);
}

/* It joins the block's queue only now, because evictions that it waits for may be of this block. */
void visit_end(Visit *visit)
{
    Transfer *transfer = visit->transfer;
    UmsimBlock *block = visit->block;
    visit_follow(visit, block);
    *(block->last_transfer ? &block->last_transfer->next : &block->first_transfer) = transfer;
    block->last_transfer = transfer;
    visit->worker->transfers++;
    transfer->evicts = visit->evicts;
    transfer->earliest_ps = visit->worker->clock_ps;
    transfer->event.run = start;
    if (!transfer->blockers)
        event_schedule(visit->driver->queue, &transfer->event, transfer->earliest_ps);
}
