#include "models/driver/migration/invalidation.h"

#include "models/hardware/mmu/translation.h"

static bool walks_to_invalidate(const BlockOp *op)
{
    return op->pager->machine->spec.config.tlb.invalidation_walks;
}

/* A driver's costs include this, and so does a drain. */
static uint64_t round_trip_ps(const BlockOp *op, UmsimProcessor gpu)
{
    return block_op_serves_singly(op) && !op->pager->config->drains
               ? 2 * op->pager->machine->gpus[gpu].mmu.host_latency_ps
               : 0;
}

static void invalidate(BlockOp *op, UmsimProcessor gpu, UmsimPages pages, bool is_mapped,
                       uint64_t wait_ps)
{
    const Pager *pager = op->pager;
    UmsimInvalidation invalidation = {op->block, gpu, pages, is_mapped, 0, wait_ps, true, false};
    if (walks_to_invalidate(op))
        invalidation.walks = divide_up(umsim_pages_count(pages), pager->pages_per_gpu_page);
    worker_pay(op->worker,
               pager->decisions->price_invalidation(pager->decisions->policies, &invalidation));
    uint64_t clock_ps = op->worker->clock_ps, walked_ps = clock_ps;
    for (uint64_t i = 0; i < MIN(invalidation.walks, UMSIM_MOST_PAGES); i++)
        walked_ps = translation_walk(&pager->machine->gpus[gpu].mmu, op->block->address, clock_ps);
    if (invalidation.carries_mapping) {
        op->remapped |= UMSIM_ONLY(gpu);
        op->map_charged |= UMSIM_ONLY(gpu);
    }
    /* The GPUs walk at the same time, so each adds only what it takes beyond the others. */
    uint64_t walking_ps =
        (invalidation.awaits_walks ? walked_ps - clock_ps : 0) + round_trip_ps(op, gpu);
    uint64_t beyond_ps = walking_ps - MIN(walking_ps, op->walking_ps);
    op->walking_ps += beyond_ps;
    block_op_spend(op, WORK_UNMAP, MIN(invalidation.wait_ps, PS_PER_S) + beyond_ps);
}

void invalidation_await(BlockOp *op, UmsimProcessor gpu, UmsimPages pages, uint64_t wait_ps)
{
    invalidate(op, gpu, pages, true, wait_ps);
}

/* Only pages that leave a GPU are broadcast. */
void invalidation_broadcast(BlockOp *op, UmsimProcessor gpu, UmsimPages pages)
{
    if (!walks_to_invalidate(op))
        return;
    pages = umsim_pages_and(pages, block_resident_elsewhere(op->block, UMSIM_NOWHERE));
    pages = umsim_pages_without(pages, op->block->on[UMSIM_CPU].resident);
    if (umsim_pages_any(pages))
        invalidate(op, gpu, pages, false, 0);
}
