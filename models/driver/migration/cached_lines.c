#include "models/driver/migration/cached_lines.h"

#include "models/base/page_runs.h"

static bool has_used_l2(const BlockOp *op, UmsimProcessor gpu)
{
    return gpu_memory_has_used_l2(&op->pager->machine->gpus[gpu].memory);
}

void cached_lines_remember(BlockOp *op, UmsimPages pages)
{
    UmsimBlock *block = op->block;
    UMSIM_FOR_EACH_PROCESSOR (gpu, op->pager->space->spec->gpus) {
        UmsimPages staying = umsim_pages_and(
            pages, umsim_pages_or(block->on[gpu].resident, compact_get(block->striped)));
        if (umsim_pages_any(staying) && has_used_l2(op, gpu))
            compact_add(&block->on[gpu].was_accessed,
                        umsim_pages_and(staying, block_accessed_pages(block)));
    }
}

void cached_lines_drop(BlockOp *op, UmsimProcessor gpu, UmsimPages pages)
{
    if (!has_used_l2(op, gpu))
        return;
    UmsimBlock *block = op->block;
    CompactPages *was_accessed = &block->on[gpu].was_accessed;
    pages = umsim_pages_and(
        pages, umsim_pages_or(compact_get(*was_accessed), block_accessed_pages(block)));
    compact_remove(was_accessed, pages);
    uint64_t page_lines = op->pager->geometry->page_bytes / LINE_BYTES;
    for (unsigned first = 0, end = 0; pages_next_run(&pages, &first, &end); first = end)
        cache_drop_lines(&op->pager->machine->gpus[gpu].memory.l2,
                         block->address / LINE_BYTES + first * page_lines,
                         (uint32_t)((end - first) * page_lines));
}
