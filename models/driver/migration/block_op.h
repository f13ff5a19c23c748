/* One worker's operation on one VA block.
 *
 * As in NVIDIA's driver, the operation changes the block's masks at once, and queues the copies as
 * a transfer. Mappings that it removes leave the page tables at once. Mappings that it adds reach
 * them only when the transfer is complete. */
#pragma once

#include "models/driver/migration/pager.h"

typedef struct {
    const Pager *pager;
    Worker *worker;
    UmsimBlock *block;
    Transfer *transfer;
    bool evicts; /* then all its time counts as eviction */
    /* Some costs are paid once for each processor, however many pages change. */
    UmsimProcessors unmap_charged, map_charged;
    UmsimProcessors remapped; /* their invalidations carry the new mappings */
    uint64_t walking_ps;      /* waited so far for GPUs to invalidate PTEs */
    uint64_t copy_stage_ps;   /* spent so far on queueing copies and adding mappings */
} BlockOp;

BlockOp block_op_begin(const Pager *pager, Worker *worker, UmsimBlock *block);
BlockOp block_op_begin_eviction(const Pager *pager, Worker *worker, UmsimBlock *block);
void block_op_end(BlockOp *op);

static inline void block_op_spend(BlockOp *op, WorkCause cause, uint64_t time_ps)
{
    worker_spend(op->worker, op->evicts ? WORK_EVICT : cause, time_ps);
    if (cause == WORK_COPY || cause == WORK_ZERO || cause == WORK_MAP)
        op->copy_stage_ps += time_ps;
}

static inline bool block_op_serves_singly(const BlockOp *op)
{
    return op->pager->machine->spec.config.faults.are_served_singly;
}

static inline const DriverCosts *block_op_costs(const BlockOp *op)
{
    return &op->pager->config->costs;
}

/* Queues a copy over one route, and counts it under the pages' allocations. The memory need not be
 * paged. */
void block_op_copy(BlockOp *op, UmsimProcessor from, UmsimProcessor to, UmsimPages pages,
                   uint64_t commands);

void block_op_zero(BlockOp *op, UmsimProcessor gpu, UmsimPages pages);
