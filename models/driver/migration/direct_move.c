#include "models/driver/migration/direct_move.h"

#include "models/driver/migration/fault_event.h"
#include "models/driver/migration/mapping.h"
#include "models/driver/migration/room.h"

/* The program's own prefetch duplicates what the replication policy says, such as read-mostly data.
 */
static UmsimPages choose_duplicates(BlockOp *op, const Region *region, const Move *move)
{
    const Decisions *decisions = op->pager->decisions;
    UmsimFault fault;
    fault_event_init(&fault, op, region, move->to, move->cause, move->pages);
    worker_pay(op->worker, decisions->choose_duplicates(decisions->policies, &fault));
    return fault.duplicate;
}

static bool move_region(BlockOp *op, Move move)
{
    UmsimPages contested = move_contested_pages(op, &move, UMSIM_NOWHERE, (UmsimPages){0});
    move.pages = umsim_pages_without(move.pages, contested);
    UmsimPages granted = move_making_room(op, &move);
    mapping_grant(op, move.to, &(Grant){.pages = granted, .read_only = move.duplicate});
    mapping_follow_advice(op, granted);
    return !umsim_pages_any(contested) &&
           !room_may_come(op, umsim_pages_without(move.pages, granted), (UmsimPages){0});
}

bool direct_move(const Pager *pager, Worker *worker, UmsimBlock *block, UmsimPages pages,
                 UmsimProcessor to, UmsimCause cause, bool duplicates)
{
    bool finished = true;
    BlockOp op = block_op_begin(pager, worker, block);
    block_op_spend(&op, WORK_FETCH, pager->config->costs.block_ps);
    for (guint i = 0; i < block->regions->len; i++) {
        const Region *region = block_region(block, i);
        Move move = {.to = to,
                     .pages = umsim_pages_and(pages, block_paged_pages(block, region)),
                     .cause = cause};
        if (!umsim_pages_any(move.pages))
            continue;
        if (duplicates)
            move.duplicate = move.pages;
        else if (cause == UMSIM_CAUSE_EXPLICIT)
            move.duplicate = choose_duplicates(&op, region, &move);
        finished &= move_region(&op, move);
    }
    block_op_end(&op);
    return finished;
}
