/* Driver threads, and the GPU work that trails behind them.
 *
 * As in the real driver, a visit to a block changes its masks at once and queues the copies. The
 * new mappings reach the page tables when those are done. Visits to one block complete in order. */
#pragma once

#include "models/driver/state/va_block.h"

typedef struct Driver Driver;
typedef struct Worker Worker;

typedef enum {
    WORK_FETCH,
    WORK_UNMAP,
    WORK_ALLOCATE,
    WORK_ZERO,
    WORK_COPY,
    WORK_EVICT,
    WORK_MAP,
    WORK_REPLAY,
    WORK_POLICY,
    WORK_CAUSES
} WorkCause;

typedef void (*WorkerStep)(Worker *worker);

struct Worker {
    Event event;
    Driver *driver;
    UmsimProcessor processor; /* whose faults it serves, or UMSIM_NOWHERE */
    uint64_t clock_ps;
    WorkerStep next_step;
    uint32_t transfers;
    bool awaits_transfers;
    bool awaits_actions; /* the next wait for transfers is for policies' actions too */
    bool owes_flush;     /* this request or batch has yet to pay cost.gpu_flush */
    WorkerStep after_actions;
    GPtrArray *held_blocks;
    GList link;
};

/* Makes a zeroed struct of `bytes` that starts with a Worker. The driver frees those that remain.
 */
void *worker_new(Driver *driver, size_t bytes, UmsimProcessor processor, uint64_t time_ps);
void worker_free(Worker *worker);

void worker_spend(Worker *worker, WorkCause cause, uint64_t time_ps);

/* Each continues with `step`: when the clock has caught up with the worker; when its transfers are
 * done too; or when some other worker has let go of the pages that it held. */
void worker_continue(Worker *worker, WorkerStep step);
void worker_await_transfers(Worker *worker, WorkerStep step);
void worker_await_release(Worker *worker, WorkerStep step);

/* A worker that holds pages must never wait for a release, or two could wait for each other. */
void worker_hold(Worker *worker, UmsimBlock *block, UmsimPages pages);
void worker_release(Worker *worker);

/* One worker's work on one block. */
typedef struct {
    Worker *worker;
    Driver *driver;
    UmsimBlock *block;
    Transfer *transfer;
    UmsimProcessors unmap_charged, map_charged;
    uint64_t walking_ps; /* waited for GPUs to void entries */
    bool evicts;         /* then all its time counts as eviction */
} Visit;

Visit visit_begin(Worker *worker, UmsimBlock *block);
void visit_spend(Visit *visit, WorkCause cause, uint64_t time_ps);

/* No mapping to these pages becomes visible before the visit's copies are done. */
void visit_note_moving(Visit *visit, UmsimPages pages);

/* From UMSIM_NOWHERE, it zeroes. */
void visit_add_copy(Visit *visit, UmsimProcessor from, UmsimProcessor to, uint64_t bytes,
                    uint64_t commands);

/* The visit's copies start after all that is queued on the other block. */
void visit_follow(Visit *visit, UmsimBlock *other);
void visit_end(Visit *visit);

/* For a replay that stops with transfers under way. */
void block_free_transfers(UmsimBlock *block);
