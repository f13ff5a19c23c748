#include "models/driver/migration/page_action.h"

#include "models/driver/migration/direct_move.h"
#include "models/driver/migration/eviction.h"
#include "models/driver/migration/fault_service.h"
#include "models/driver/migration/mapping.h"

/* Mappings that advice asks for stay, and so do those that a faulted access is about to use. */
static void unmap_remote(BlockOp *op, UmsimProcessor processor, UmsimPages pages)
{
    const UmsimBlock *block = op->block;
    const ProcessorState *state = &block->on[processor];
    pages = umsim_pages_without(pages, umsim_pages_or(state->resident, compact_get(state->held)));
    for (guint i = 0; i < block->regions->len; i++) {
        const Region *region = block_region(block, i);
        if (!(region->advice.accessed_by & UMSIM_ONLY(processor)))
            mapping_revoke(op, processor, umsim_pages_and(pages, block_paged_pages(block, region)),
                           PERMIT_READ);
    }
}

static void change_mappings(const Pager *pager, Worker *worker, const PageAction *action)
{
    BlockOp op = block_op_begin(pager, worker, action->block);
    if (action->what == UMSIM_MAP)
        mapping_grant(&op, action->processor, &(Grant){.pages = action->pages});
    else
        unmap_remote(&op, action->processor, action->pages);
    block_op_end(&op);
}

static void move_pages(const Pager *pager, Worker *worker, const PageAction *action)
{
    UmsimBlock *block = action->block;
    const UmsimPages *resident = &block->on[action->processor].resident;
    UmsimPages absent =
        umsim_pages_without(umsim_pages_and(action->prefetched, block->populated), *resident);
    direct_move(pager, worker, block, action->pages, action->processor, UMSIM_CAUSE_POLICY,
                action->what == UMSIM_DUPLICATE);
    REPORT(pager->observers, on_prefetched, block, action->processor,
           umsim_pages_and(absent, *resident));
}

void page_action_perform(const Pager *pager, Worker *worker, const PageAction *action)
{
    if (action->what == UMSIM_MOVE || action->what == UMSIM_DUPLICATE) {
        move_pages(pager, worker, action);
    } else if (action->what == UMSIM_REQUEST) {
        worker->processor = action->processor;
        service_demand(pager, worker, &(Demand){.block = action->block, .pages = action->pages},
                       UMSIM_CAUSE_ACCESS_COUNTER);
        worker->processor = UMSIM_NOWHERE;
    } else if (action->what == UMSIM_EVICT) {
        eviction_evict_pages(pager, worker, action->processor, action->block, action->pages);
    } else {
        change_mappings(pager, worker, action);
    }
}
