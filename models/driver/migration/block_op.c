#include "models/driver/migration/block_op.h"

#include "models/base/page_runs.h"

static BlockOp begin(const Pager *pager, Worker *worker, UmsimBlock *block, bool evicts)
{
    return (BlockOp){pager, worker, block, transfer_new(pager->transfers, worker, block, evicts),
                     .evicts = evicts};
}

BlockOp block_op_begin(const Pager *pager, Worker *worker, UmsimBlock *block)
{
    return begin(pager, worker, block, false);
}

BlockOp block_op_begin_eviction(const Pager *pager, Worker *worker, UmsimBlock *block)
{
    return begin(pager, worker, block, true);
}

void block_op_end(BlockOp *op)
{
    transfer_submit(g_steal_pointer(&op->transfer));
}

void block_op_copy(BlockOp *op, UmsimProcessor from, UmsimProcessor to, UmsimPages pages,
                   uint64_t commands)
{
    const Pager *pager = op->pager;
    uint64_t all_bytes = bytes_of(pager->geometry, pages);
    UmsimCopy copy = {op->block, pages, from, to, all_bytes, all_bytes}, sized = copy;
    worker_pay(op->worker, pager->decisions->size_copy(pager->decisions->policies, &sized));
    copy.wire_bytes = sized.wire_bytes;
    transfer_add_copy(op->transfer, &copy, commands);
    block_op_spend(op, WORK_COPY, commands * block_op_costs(op)->copy_command_ps);
    while (umsim_pages_any(pages)) {
        UmsimPages share;
        AllocationStats *stats =
            &va_space_take_share(pager->space, op->block, &pages, &share)->stats;
        uint64_t bytes = bytes_of(pager->geometry, share);
        stats->copied_bytes[copy_direction(from, to)] += bytes;
        stats->evicted_bytes += op->evicts && from != UMSIM_CPU ? bytes : 0;
    }
}

void block_op_zero(BlockOp *op, UmsimProcessor gpu, UmsimPages pages)
{
    uint64_t commands = pages_count_runs(pages);
    UmsimCopy copy = {op->block, pages, UMSIM_NOWHERE, gpu, bytes_of(op->pager->geometry, pages),
                      0};
    transfer_add_copy(op->transfer, &copy, commands);
    block_op_spend(op, WORK_ZERO, commands * block_op_costs(op)->copy_command_ps);
}
