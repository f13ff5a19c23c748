#include "models/driver/migration/transfer.h"

#include "models/driver/state/ptes.h"

typedef struct {
    UmsimProcessor from, to;
    uint64_t bytes, wire_bytes, commands;
} CopyStep;

/* Few transfers have more, so few need memory of their own for them. */
enum { USUAL_STEPS = 2 };

struct Transfer {
    Event event;
    CopyJob job;
    Transfers *transfers;
    Worker *worker;
    UmsimBlock *block;
    Transfer *next; /* of the block */
    UmsimPages moving;
    uint64_t earliest_ps, mapping_delay_ps;
    DrainTicket ticket; /* with no `start` unless it has joined the drain */
    uint32_t blockers;
    GSList *followers;
    CopyStep *steps, usual_steps[USUAL_STEPS];
    uint32_t step_count, steps_done;
    bool evicts;
};

/* The transfers of one block, oldest first. */
typedef struct {
    Transfer *first, *last;
} TransferQueue;

Transfers transfers_new(Machine *machine, const DriverConfig *config, const VaSpace *space,
                        DriverStats *stats, const DriverObservers *observers)
{
    Transfers transfers = {machine,
                           space,
                           stats,
                           observers,
                           block_table_new(sizeof(TransferQueue)),
                           .drain = drain_new(machine, config)};
    pool_init(&transfers.pool, sizeof(Transfer));
    return transfers;
}

static void transfer_free(Transfer *transfer)
{
    g_slist_free(transfer->followers);
    if (transfer->steps != transfer->usual_steps)
        g_free(transfer->steps);
    pool_return(&transfer->transfers->pool, transfer);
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
    pool_clear(&transfers->pool);
}

Transfer *transfer_new(Transfers *transfers, Worker *worker, UmsimBlock *block, bool evicts)
{
    Transfer *transfer = pool_take(&transfers->pool);
    *transfer = (Transfer){.transfers = transfers,
                           .worker = worker,
                           .block = block,
                           .steps = transfer->usual_steps,
                           .evicts = evicts};
    return transfer;
}

void transfer_note_moving(Transfer *transfer, UmsimPages pages)
{
    transfer->moving = umsim_pages_or(transfer->moving, pages);
}

void transfer_delay_mappings(Transfer *transfer, uint64_t delay_ps)
{
    transfer->mapping_delay_ps = MAX(transfer->mapping_delay_ps, delay_ps);
}

void transfer_add_copy(Transfer *transfer, const UmsimCopy *copy, uint64_t commands)
{
    if (transfer->step_count == USUAL_STEPS)
        transfer->steps = g_memdup2(transfer->usual_steps, sizeof transfer->usual_steps);
    if (transfer->step_count >= USUAL_STEPS)
        transfer->steps = g_renew(CopyStep, transfer->steps, transfer->step_count + 1);
    transfer->steps[transfer->step_count++] =
        (CopyStep){copy->from, copy->to, copy->bytes, MAX(copy->wire_bytes, 1), commands};
    CopyStats *stats = &transfer->transfers->stats->copies[copy_direction(copy->from, copy->to)];
    stats->bytes += copy->bytes;
    stats->commands += commands;
}

static TransferQueue *queue_of(const Transfer *transfer, const UmsimBlock *block)
{
    return block_table_at(&transfer->transfers->queues, block);
}

static void follow(Transfer *transfer, Transfer *leader)
{
    if (leader && !(leader->followers && leader->followers->data == transfer)) {
        leader->followers = g_slist_prepend(leader->followers, transfer);
        transfer->blockers++;
    }
}

void transfer_follow(Transfer *transfer, const UmsimBlock *other)
{
    follow(transfer, queue_of(transfer, other)->last);
}

/* Returns the pages that the block's other transfers are moving. */
static UmsimPages leave_queue(const Transfer *transfer)
{
    TransferQueue *queue = queue_of(transfer, transfer->block);
    UmsimPages still_moving = {0};
    queue->last = NULL;
    for (Transfer **link = &queue->first; *link;)
        if (*link == transfer) {
            *link = transfer->next;
        } else {
            queue->last = *link;
            still_moving = umsim_pages_or(still_moving, queue->last->moving);
            link = &queue->last->next;
        }
    return still_moving;
}

static void complete(Transfer *transfer, uint64_t time_ps)
{
    const Transfers *transfers = transfer->transfers;
    Worker *worker = transfer->worker;
    ptes_commit(transfers->space, transfer->block, leave_queue(transfer));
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

static void mappings_arrive(Event *event)
{
    complete(CONTAINER_OF(event, Transfer, event), event->time_ps);
}

static void end_copies(Transfer *transfer, uint64_t time_ps)
{
    if (transfer->ticket.start)
        drain_leave(&transfer->transfers->drain, time_ps);
    if (!transfer->mapping_delay_ps) {
        complete(transfer, time_ps);
        return;
    }
    transfer->event.run = mappings_arrive;
    event_schedule(transfer->transfers->machine->queue, &transfer->event,
                   time_ps + transfer->mapping_delay_ps);
}

static void take_next_step(Transfer *transfer, uint64_t time_ps)
{
    if (transfer->steps_done == transfer->step_count) {
        end_copies(transfer, time_ps);
        return;
    }
    const CopyStep *step = &transfer->steps[transfer->steps_done++];
    transfer->job = (CopyJob){NULL,           step->from, step->to,  step->bytes,
                              step->commands, time_ps,    copy_done, step->wire_bytes};
    machine_submit_copy(transfer->transfers->machine, &transfer->job);
}

/* Null unless pages leave a GPU on a machine that drains for that. */
static const CopyStep *step_to_drain_for(const Transfer *transfer)
{
    if (!transfer->transfers->drain.config->drains || !umsim_pages_any(transfer->moving))
        return NULL;
    for (uint32_t i = 0; i < transfer->step_count; i++)
        if (transfer->steps[i].from != UMSIM_CPU && transfer->steps[i].from != UMSIM_NOWHERE)
            return &transfer->steps[i];
    return NULL;
}

static void start(Event *event)
{
    Transfer *transfer = CONTAINER_OF(event, Transfer, event);
    const CopyStep *step = transfer->ticket.start ? NULL : step_to_drain_for(transfer);
    if (!step) {
        take_next_step(transfer, event->time_ps);
        return;
    }
    transfer->ticket = (DrainTicket){.start = event, .from = step->from, .to = step->to};
    drain_join(&transfer->transfers->drain, &transfer->ticket, event->time_ps);
}

static void follow_related(Transfer *transfer, const TransferQueue *queue)
{
    for (Transfer *earlier = queue->first; earlier; earlier = earlier->next)
        if (earlier->worker == transfer->worker ||
            umsim_pages_any(umsim_pages_and(earlier->moving, transfer->moving)))
            follow(transfer, earlier);
}

/* It joins the block's queue only now, because evictions that it waits for may be of this block. */
void transfer_submit(Transfer *transfer)
{
    TransferQueue *queue = queue_of(transfer, transfer->block);
    if (transfer->transfers->machine->spec.config.faults.are_served_singly)
        follow_related(transfer, queue);
    else
        follow(transfer, queue->last);
    *(queue->last ? &queue->last->next : &queue->first) = transfer;
    queue->last = transfer;
    transfer->worker->transfers++;
    transfer->earliest_ps = transfer->worker->clock_ps;
    transfer->event.run = start;
    if (!transfer->blockers)
        event_schedule(transfer->transfers->machine->queue, &transfer->event,
                       transfer->earliest_ps);
}
