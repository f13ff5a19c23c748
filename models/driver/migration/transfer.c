#include "models/driver/migration/transfer.h"

#include "models/driver/state/ptes.h"

typedef struct {
    UmsimProcessor from, to;
    uint64_t bytes, commands;
} CopyStep;

struct Transfer {
    Event event;
    CopyJob job;
    Transfers *transfers;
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

/* The transfers of one block, oldest first. */
typedef struct {
    Transfer *first, *last;
} TransferQueue;

Transfers transfers_new(Machine *machine, const VaSpace *space, DriverStats *stats,
                        const DriverObservers *observers)
{
    return (Transfers){machine, space, stats, observers, block_table_new(sizeof(TransferQueue))};
}

static void transfer_free(Transfer *transfer)
{
    g_slist_free(transfer->followers);
    g_free(transfer->steps);
    g_free(transfer);
}

void transfers_clear(Transfers *transfers)
{
    for (uint32_t i = 0; i < block_table_length(&transfers->queues); i++) {
        const TransferQueue *queue = block_table_element(&transfers->queues, i);
        for (Transfer *transfer = queue->first, *next = NULL; transfer; transfer = next) {
            next = transfer->next;
            transfer_free(transfer);
        }
    }
    block_table_clear(&transfers->queues);
}

Transfer *transfer_new(Transfers *transfers, Worker *worker, UmsimBlock *block, bool evicts)
{
    Transfer *transfer = g_new(Transfer, 1);
    *transfer =
        (Transfer){.transfers = transfers, .worker = worker, .block = block, .evicts = evicts};
    return transfer;
}

void transfer_note_moving(Transfer *transfer, UmsimPages pages)
{
    transfer->moving = umsim_pages_or(transfer->moving, pages);
}

void transfer_add_copy(Transfer *transfer, UmsimProcessor from, UmsimProcessor to, uint64_t bytes,
                       uint64_t commands)
{
    transfer->steps = g_renew(CopyStep, transfer->steps, transfer->step_count + 1);
    transfer->steps[transfer->step_count++] = (CopyStep){from, to, bytes, commands};
    CopyStats *stats = &transfer->transfers->stats->copies[copy_direction(from, to)];
    stats->bytes += bytes;
    stats->commands += commands;
}

void transfer_follow(Transfer *transfer, const UmsimBlock *other)
{
    Transfer *leader = ((TransferQueue *)block_table_at(&transfer->transfers->queues, other))->last;
    if (leader && !(leader->followers && leader->followers->data == transfer)) {
        leader->followers = g_slist_prepend(leader->followers, transfer);
        transfer->blockers++;
    }
}

static void complete(Transfer *transfer, uint64_t time_ps)
{
    const Transfers *transfers = transfer->transfers;
    Worker *worker = transfer->worker;
    TransferQueue *queue = block_table_at(&transfers->queues, transfer->block);
    queue->first = transfer->next;
    if (!transfer->next)
        queue->last = NULL;
    UmsimPages still_moving = {0};
    for (const Transfer *later = transfer->next; later; later = later->next)
        still_moving = umsim_pages_or(still_moving, later->moving);
    ptes_commit(transfers->space, transfer->block, still_moving);
    REPORT(transfers->observers, on_commit, transfer->block);

    transfer->followers = g_slist_reverse(transfer->followers);
    for (GSList *link = transfer->followers; link; link = link->next) {
        Transfer *follower = link->data;
        follower->earliest_ps = MAX(follower->earliest_ps, time_ps);
        if (!--follower->blockers)
            event_schedule(transfers->machine->queue, &follower->event, follower->earliest_ps);
    }
    transfer_free(transfer);
    worker_note_transfer_done(worker, time_ps);
}

static void take_next_step(Transfer *transfer, uint64_t time_ps);

static void copy_done(CopyJob *job, uint64_t time_ps)
{
    Transfer *transfer = CONTAINER_OF(job, Transfer, job);
    const Transfers *transfers = transfer->transfers;
    WorkCause cause = job->from == UMSIM_NOWHERE ? WORK_ZERO : WORK_COPY;
    uint64_t took_ps = time_ps - job->start_ps;
    transfers->stats->work_ps[transfer->evicts ? WORK_EVICT : cause] += took_ps;
    transfers->stats->copies[copy_direction(job->from, job->to)].time_ps += took_ps;
    REPORT(transfers->observers, on_copy_done, transfer->block, job, transfer->evicts, time_ps);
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
    machine_submit_copy(transfer->transfers->machine, &transfer->job);
}

static void start(Event *event)
{
    take_next_step(CONTAINER_OF(event, Transfer, event), event->time_ps);
}

/* It joins the block's queue only now, because evictions that it waits for may be of this block. */
void transfer_submit(Transfer *transfer)
{
    transfer_follow(transfer, transfer->block);
    TransferQueue *queue = block_table_at(&transfer->transfers->queues, transfer->block);
    *(queue->last ? &queue->last->next : &queue->first) = transfer;
    queue->last = transfer;
    transfer->worker->transfers++;
    transfer->earliest_ps = transfer->worker->clock_ps;
    transfer->event.run = start;
    if (!transfer->blockers)
        event_schedule(transfer->transfers->machine->queue, &transfer->event,
                       transfer->earliest_ps);
}
