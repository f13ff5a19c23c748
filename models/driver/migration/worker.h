/* A worker is one thread's progress through the driver: its clock, the transfers that it has
 * queued, and the pages that it holds.
 *
 * A worker runs in steps. Within a step it changes the driver's state at once, and adds what that
 * costs to its clock. It ends the step by naming the next, and what that must wait for. */
#pragma once

#include "models/driver/decisions.h"
#include "models/driver/state/holds.h"
#include "models/driver/stats.h"
#include "sim/engine/resource.h"

/* All the workers of one driver. */
typedef struct {
    EventQueue *queue;
    DriverStats *stats;
    Holds holds;
    Resource cpu_page_table_lock;
    GQueue all;
    GQueue sleepers; /* waiting for a release */
} Workers;

typedef struct Worker Worker;
typedef void (*WorkerStep)(Worker *worker);

struct Worker {
    Event event;
    Workers *workers;
    UmsimProcessor processor; /* whose faults it serves, or UMSIM_NOWHERE */
    uint64_t clock_ps;
    uint64_t copy_thread_free_ps; /* see driver.copy_thread */
    WorkerStep next_step;
    uint32_t transfers; /* queued, and not yet complete */
    bool awaits_transfers;
    bool owes_flush;          /* this request or batch has yet to pay cost.gpu_flush */
    bool awaits_actions;      /* a policy has asked for that: see Toll */
    WorkerStep after_actions; /* see actions.h */
    HoldList holds;
    GList link;
};

/* Frees the workers that remain. */
void workers_clear(Workers *workers);

/* Makes a zeroed struct of `bytes` that starts with a Worker. */
void *worker_new(Workers *workers, size_t bytes, UmsimProcessor processor, uint64_t time_ps);
void worker_free(Worker *worker);

static inline void worker_spend(Worker *worker, WorkCause cause, uint64_t time_ps)
{
    worker->clock_ps += time_ps;
    worker->workers->stats->work_ps[cause] += time_ps;
}

static inline void worker_pay(Worker *worker, Toll toll)
{
    worker_spend(worker, WORK_POLICY, toll.time_ps);
    worker->awaits_actions |= toll.awaits_actions;
}

/* Runs the step when the replay's clock has caught up with the worker's. */
void worker_continue(Worker *worker, WorkerStep step);

/* Runs the step when the worker's transfers are complete too. */
void worker_await_transfers(Worker *worker, WorkerStep step);
void worker_note_transfer_done(Worker *worker, uint64_t time_ps);

/* Runs the step when some other worker has let go of its holds. A worker that holds pages must
 * never wait for this, or two could wait for each other. */
void worker_await_release(Worker *worker, WorkerStep step);

void worker_hold(Worker *worker, UmsimBlock *block, UmsimPages pages);
void worker_release(Worker *worker);
